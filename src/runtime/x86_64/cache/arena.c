#include "runtime/x86_64/cache/arena.h"

enum { OFFSET_BITS = 17, MOST_ARENAS = 1 << 12, BRIDGE_SHARE = 32 };
#define MOST_ARENA_BYTES (sizeof(hr_stub) << OFFSET_BITS)
#define SMALL_ARENA_BYTES (512 * HR_KIB)

hr_pool hr_cache_pool;

static struct {
    uint32_t count;
    size_t transient_bytes, lasting_bytes; /* of those that hold a piece */
    bool are_retiring;
    hr_pool retired_pool;
    hr_arena *all[MOST_ARENAS];
} arenas;

void hr_arenas_forget(void)
{
    arenas.count = 0;
    arenas.transient_bytes = arenas.lasting_bytes = 0;
    arenas.are_retiring = false;
    hr_cache_pool = arenas.retired_pool = (hr_pool){0};
}

size_t hr_arenas_transient_bytes(void)
{
    return arenas.transient_bytes + hr_pool_bytes(&hr_cache_pool) +
           hr_pool_bytes(&arenas.retired_pool);
}

size_t hr_arenas_total_bytes(void)
{
    return hr_arenas_transient_bytes() + arenas.lasting_bytes + hr_pool_bytes(&hr_heap);
}

static size_t size_of(const hr_arena *arena)
{
    return (size_t)(arena->end - arena->start);
}

void hr_arenas_retire(void)
{
    for (uint32_t i = 0; i < arenas.count; i++)
        arenas.all[i]->is_retired = arenas.all[i]->pool != &hr_heap && arenas.all[i]->piece_count;
    arenas.retired_pool = hr_cache_pool;
    hr_cache_pool = (hr_pool){0};
    arenas.are_retiring = true;
}

bool hr_arenas_are_retiring(void)
{
    return arenas.are_retiring;
}

/* The arenas keep their places, since there may be no other room as near to their code by now. */
void hr_arenas_empty(void)
{
    for (uint32_t i = 0; i < arenas.count; i++) {
        hr_arena *arena = arenas.all[i];
        if (!arena->is_retired)
            continue;
        hr_syscall(SYS_madvise, arena->start, size_of(arena), MADV_DONTNEED);
        arenas.transient_bytes -= size_of(arena);
        arena->at = arena->start;
        arena->stubs = (hr_stub *)arena->end;
        arena->piece_count = 0;
        arena->is_retired = false;
    }
    hr_pool_free(&arenas.retired_pool);
    arenas.are_retiring = false;
}

static bool is_near(uintptr_t address, hr_range code)
{
    /* Half the reach, which leaves the rest for the module's data. */
    const uintptr_t near = 1024 * HR_MIB;
    return address - code.start + near < 2 * near;
}

static uint8_t *memory_try(uintptr_t address, size_t bytes)
{
    return hr_map((void *)address, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                  MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED_NOREPLACE : 0), -1, 0);
}

static uint8_t *memory_near(hr_range code, size_t bytes)
{
    uint8_t *anywhere = memory_try(0, bytes);
    if (!anywhere || is_near((uintptr_t)anywhere, code))
        return anywhere;
    /* Below the code; or, for a program at a low address, as far above its heap as may be. */
    const uintptr_t span = 1000 * HR_MIB;
    uintptr_t top = code.start > 2 * span ? code.start : code.start + span;
    for (uintptr_t below = MOST_ARENA_BYTES; below < span; below += MOST_ARENA_BYTES) {
        uint8_t *memory = memory_try((top - below) & ~(MOST_ARENA_BYTES - 1), bytes);
        if (memory) {
            hr_unmap(anywhere, bytes);
            return memory;
        }
    }
    return anywhere;
}

static hr_arena *arena_create(hr_range code, size_t bytes, bool first_here, hr_pool *pool)
{
    const size_t usual_piece_bytes = 128;
    bytes += bytes / (BRIDGE_SHARE / 2);
    bool small = first_here && bytes <= SMALL_ARENA_BYTES;
    size_t size = small ? SMALL_ARENA_BYTES : hr_round_up(bytes, HR_HUGE_PAGE_BYTES);
    size_t most_pieces = size / usual_piece_bytes;
    if (size > MOST_ARENA_BYTES || arenas.count == MOST_ARENAS)
        return NULL;
    hr_arena *arena = hr_heap_take(sizeof *arena + most_pieces * sizeof(void *));
    uint8_t *memory = arena ? memory_near(code, size) : NULL;
    if (!memory)
        return NULL;
    if (!small)
        hr_syscall(SYS_madvise, memory, size, MADV_HUGEPAGE);
    *arena = (hr_arena){.pool = pool,
                        .made_for = code.start,
                        .start = memory,
                        .at = memory,
                        .end = memory + size,
                        .stubs = (hr_stub *)(memory + size),
                        .index = arenas.count,
                        .most_pieces = (uint32_t)most_pieces,
                        .pieces = (hr_piece **)(arena + 1)};
    return arenas.all[arenas.count++] = arena;
}

/* The last part of each arena is kept for the bridges that its own exits may need. */
static bool has_room(const hr_arena *arena, size_t bytes, bool for_bridge)
{
    size_t kept_bytes = for_bridge ? 0 : size_of(arena) / BRIDGE_SHARE;
    size_t kept_pieces = for_bridge ? 0 : arena->most_pieces / BRIDGE_SHARE;
    return !arena->is_retired && arena->at + bytes + kept_bytes <= (uint8_t *)arena->stubs &&
           arena->piece_count + kept_pieces < arena->most_pieces;
}

static hr_arena *arena_find(hr_range code, size_t bytes, hr_pool *pool)
{
    bool first_here = true;
    for (uint32_t i = arenas.count; i-- > 0;) {
        hr_arena *arena = arenas.all[i];
        bool is_far = !is_near((uintptr_t)arena->start, code);
        /* Where nothing near could be had for its neighbours, nothing can for this code. */
        bool is_best = is_near(arena->made_for, code) &&
                       !is_near((uintptr_t)arena->start, (hr_range){arena->made_for, 0});
        if (arena->pool != pool || (is_far && !is_best))
            continue;
        if (has_room(arena, bytes, false))
            return arena;
        first_here = false;
    }
    return arena_create(code, bytes, first_here || pool == &hr_heap, pool);
}

hr_arena *hr_arena_near(hr_range code, size_t bytes, hr_arena **usual)
{
    if (!*usual || !has_room(*usual, bytes, false))
        *usual = arena_find(code, bytes, &hr_cache_pool);
    return *usual;
}

hr_arena *hr_arena_lasting(hr_range code, size_t bytes)
{
    return arena_find(code, bytes, &hr_heap);
}

hr_arena *hr_arena_for_bridge(uintptr_t site, size_t bytes)
{
    for (uint32_t i = arenas.count; i-- > 0;)
        if (arenas.all[i]->piece_count && hr_within_reach(site, (uintptr_t)arenas.all[i]->at) &&
            has_room(arenas.all[i], bytes, true))
            return arenas.all[i];
    return NULL;
}

void hr_arena_commit(hr_arena *arena, hr_piece *piece, uint8_t *end)
{
    if (!arena->piece_count)
        *(arena->pool == &hr_heap ? &arenas.lasting_bytes : &arenas.transient_bytes) +=
            size_of(arena);
    arena->pieces[arena->piece_count++] = piece;
    arena->at = end;
}

const hr_piece *hr_piece_at(uintptr_t address)
{
    for (uint32_t i = 0; i < arenas.count; i++) {
        const hr_arena *arena = arenas.all[i];
        if (!hr_range_holds((hr_range){(uintptr_t)arena->start, (uintptr_t)arena->at}, address))
            continue;
        uint32_t low = 0;
        for (uint32_t high = arena->piece_count; high - low > 1;) {
            uint32_t middle = (low + high) / 2;
            *((uintptr_t)arena->pieces[middle]->code <= address ? &low : &high) = middle;
        }
        return arena->pieces[low];
    }
    return NULL;
}

const hr_stub *hr_stub_around(uintptr_t address)
{
    for (uint32_t i = 0; i < arenas.count; i++)
        if (hr_range_holds(
                (hr_range){(uintptr_t)arenas.all[i]->stubs, (uintptr_t)arenas.all[i]->end},
                address))
            return (const hr_stub *)(address - address % sizeof(hr_stub));
    return NULL;
}

uint32_t hr_stub_number(const hr_arena *arena, const hr_stub *stub)
{
    size_t offset = (size_t)((const uint8_t *)stub - arena->start);
    return arena->index << OFFSET_BITS | (uint32_t)(offset / sizeof(hr_stub));
}

hr_stub *hr_stub_at(uint32_t number)
{
    size_t offset = (size_t)(number & ((1U << OFFSET_BITS) - 1)) * sizeof(hr_stub);
    return (hr_stub *)(arenas.all[number >> OFFSET_BITS]->start + offset);
}
