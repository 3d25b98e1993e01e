#include "formats/live_file.h"

#include "base/file.h"
#include "base/sort.h"
#include "formats/live_accounts.h"
#include "formats/live_calls.h"
#include "model/conservation.h"
#include "trace/reuse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COUNTERS = 1 << 24 };

typedef hr_live_segment module;

typedef struct {
    const hr_live_fragment *header;
    const hr_live_node *nodes;
    const hr_live_edge *edges;
    const uint8_t *code;
} fragment;

typedef struct {
    hr_mapped_file file;
    HR_ARRAY(module) modules;
    HR_ARRAY(const hr_live_thread *) threads;
    HR_ARRAY(hr_live_extent) sample_tables;
    HR_ARRAY(const hr_live_fragment *) fragments;
    HR_ARRAY(const hr_chunk *) counter_tables;
    HR_ARRAY(uint64_t) counters; /* summed over threads */
    HR_ARRAY(hr_live_sample) departures;
    hr_live_calls calls;
    hr_live_accounts accounts;
    size_t node_total, code_bytes;
    /* Of the fragment at hand. */
    HR_ARRAY(uint64_t) edge_counts;
    HR_ARRAY(hr_balance) balances;
    HR_ARRAY(hr_block) blocks;
} reader;

static fragment fragment_open(const hr_live_fragment *header)
{
    const hr_live_node *nodes = (const hr_live_node *)(header + 1);
    const hr_live_edge *edges = (const hr_live_edge *)(nodes + header->node_count);
    return (fragment){header, nodes, edges, (const uint8_t *)(edges + header->edge_count)};
}

static bool is_node(const fragment *f, uint16_t node)
{
    return node == HR_LIVE_NONE || node < f->header->node_count;
}

static bool fragment_take(reader *r, const hr_live_fragment *header, size_t bytes)
{
    if (bytes < sizeof *header)
        return false;
    fragment f = fragment_open(header);
    size_t used = (size_t)(f.code - (const uint8_t *)header);
    if (used > bytes)
        return false;
    for (const hr_live_node *node = f.nodes; node < f.nodes + header->node_count; node++) {
        used += node->length;
        if (node->module >= r->modules.count || !node->length)
            return false;
    }
    for (const hr_live_edge *edge = f.edges; edge < f.edges + header->edge_count; edge++)
        if (!is_node(&f, edge->from) || !is_node(&f, edge->to))
            return false;
    r->node_total += header->node_count;
    r->code_bytes += bytes;
    HR_PUSH(r->fragments, header);
    return used == bytes;
}

static bool is_extent(const reader *r, const hr_chunk *chunk)
{
    const hr_live_extent *extent = (const void *)(chunk + 1);
    return chunk->bytes == sizeof *extent && extent->offset % 8 == 0 &&
           extent->bytes <= UINT32_MAX &&
           (chunk->type == HR_LIVE_CONTINUE || extent->thread < r->threads.count);
}

/* A file still in use may have grown since it was mapped. */
static bool is_mapped(const reader *r, const hr_live_extent *extent)
{
    return extent->offset <= r->file.size && extent->bytes <= r->file.size - extent->offset;
}

static void counters_take(reader *r, const hr_live_extent *extent)
{
    size_t count = extent->bytes / sizeof(uint64_t), end = extent->first_counter + count;
    if (end > r->counters.count) {
        size_t more = end - r->counters.count;
        HR_RESERVE(r->counters, more);
        memset(r->counters.items + r->counters.count, 0, more * sizeof(uint64_t));
        r->counters.count = end;
    }
    const uint64_t *values = (const uint64_t *)(r->file.bytes + extent->offset);
    for (size_t i = 0; i < count; i++)
        r->counters.items[extent->first_counter + i] += values[i];
}

static void counters_sum(reader *r)
{
    bool paused = r->accounts.pauses && r->accounts.pauses->paused;
    HR_EACH (chunk, r->counter_tables)
        if (!paused || (*chunk)->type == HR_LIVE_KEPT)
            counters_take(r, (const hr_live_extent *)(*chunk + 1));
}

static bool chunk_take(reader *r, const hr_chunk *chunk)
{
    const void *payload = chunk + 1;
    const hr_live_module *record = payload;
    hr_live_calls_take(&r->calls, chunk);
    switch (chunk->type) {
    case HR_LIVE_MODULE:
        HR_PUSH(r->modules, (module){record, 0});
        return chunk->bytes > sizeof *record && ((const char *)payload)[chunk->bytes - 1] == '\0' &&
               record->build_id_bytes <= sizeof record->build_id;
    case HR_LIVE_THREAD:
        HR_PUSH(r->threads, payload);
        return chunk->bytes >= sizeof(hr_live_thread);
    case HR_LIVE_FRAGMENT:
        return fragment_take(r, payload, chunk->bytes);
    case HR_LIVE_COUNTERS:
    case HR_LIVE_KEPT:
        HR_PUSH(r->counter_tables, chunk);
        return ((const hr_live_extent *)payload)->first_counter +
                   ((const hr_live_extent *)payload)->bytes / sizeof(uint64_t) <=
               MOST_COUNTERS;
    case HR_LIVE_SAMPLES:
        HR_PUSH(r->sample_tables, *(const hr_live_extent *)payload);
        return true;
    default:
        return hr_live_accounts_take(&r->accounts, chunk, r->threads.count);
    }
}

/* Checks and indexes the whole log. Returns the offset of a damaged chunk, or 0. */
static size_t log_take(reader *r)
{
    size_t offset = sizeof(hr_live_header);
    for (const hr_chunk *chunk; (chunk = hr_chunk_next(r->file.bytes, r->file.size, &offset));) {
        size_t at = (size_t)((const uint8_t *)chunk - r->file.bytes);
        const hr_live_extent *extent = (const void *)(chunk + 1);
        bool names_extent = chunk->type == HR_LIVE_CONTINUE || chunk->type == HR_LIVE_COUNTERS ||
                            chunk->type == HR_LIVE_PATHS || chunk->type == HR_LIVE_SAMPLES ||
                            chunk->type == HR_LIVE_KEPT;
        if (names_extent &&
            (!is_extent(r, chunk) || (chunk->type == HR_LIVE_CONTINUE && extent->offset < offset)))
            return at;
        if (!chunk->type || (names_extent && !is_mapped(r, extent)))
            break;
        if (chunk->type == HR_LIVE_CONTINUE)
            offset = extent->offset;
        else if (!chunk_take(r, chunk))
            return at;
    }
    return 0;
}

static void process_add(reader *r, hr_recording *recording)
{
    const hr_live_header *header = (const hr_live_header *)r->file.bytes;
    HR_EACH (m, r->modules) {
        char build_id[2 * sizeof m->record->build_id + 1] = "";
        for (size_t i = 0; i < m->record->build_id_bytes; i++)
            snprintf(build_id + 2 * i, 3, "%02x", m->record->build_id[i]);
        m->index = hr_recording_module(recording, m->record->path, build_id);
        HR_PUSH(r->calls.segments, (hr_live_segment){m->record, m->index});
    }
    uint32_t process = (uint32_t)recording->processes.count;
    HR_EACH (thread, r->threads) {
        const hr_live_thread *t = *thread;
        HR_PUSH(recording->threads,
                (hr_thread){process, (uint32_t)t->started, t->start_ns, t->end_ns, t->alive_ns,
                            t->user_ns, t->kernel_ns, t->page_faults});
    }
    char *name = hr_string_format("%.*s", (int)sizeof header->name, header->name);
    uint32_t end = header->end <= HR_END_EXEC ? header->end : HR_END_UNSEEN;
    HR_PUSH(recording->processes,
            (hr_process){name, header->pid, header->parent_pid, end, header->cut != 0});
}

static void samples_add(reader *r, hr_recording *recording)
{
    uint32_t first_thread = (uint32_t)(recording->threads.count - r->threads.count);
    HR_EACH (extent, r->sample_tables) {
        const hr_live_sample *table = (const hr_live_sample *)(r->file.bytes + extent->offset);
        for (const hr_live_sample *s = table; s < table + extent->bytes / sizeof *s; s++) {
            uint32_t in =
                s->module < r->modules.count ? r->modules.items[s->module].index : HR_NO_MODULE;
            if (s->hits && s->kind == HR_LIVE_LEFT)
                HR_PUSH(r->departures, *s);
            else if (s->hits && s->kind - HR_LIVE_REUSE < HR_REUSE_KINDS && in != HR_NO_MODULE)
                HR_PUSH(recording->reuses,
                        (hr_reuse){in, s->kind - HR_LIVE_REUSE, s->address >> HR_REUSE_DETAIL_BITS,
                                   s->address % (1U << HR_REUSE_DETAIL_BITS), s->amount});
            else if (s->hits && s->kind < HR_TIME_KINDS)
                HR_PUSH(recording->samples, (hr_sample){in, first_thread + extent->thread,
                                                        s->address, s->kind, s->hits, s->amount});
        }
    }
}

static uint64_t counter_value(const reader *r, const fragment *f, uint16_t counter)
{
    size_t index = (size_t)f->header->first_counter + counter;
    return counter != HR_LIVE_NONE && index < r->counters.count ? r->counters.items[index] : 0;
}

/* Where the direct branch, jump or call that ends the block goes. Its displacement has one byte
 * or four, which the runtime has noted. */
static uint64_t edge_target(const hr_block *from, const uint8_t *code, uint8_t displacement_bytes)
{
    int32_t wide = 0;
    if (displacement_bytes == sizeof wide && from->length > sizeof wide)
        memcpy(&wide, code + from->length - sizeof wide, sizeof wide);
    int64_t displacement = displacement_bytes == 1 ? (int8_t)code[from->length - 1] : wide;
    return from->address + from->length + (uint64_t)displacement;
}

static bool is_stepped(const fragment *f, const hr_live_edge *edge)
{
    return edge->to == edge->from && edge->to != HR_LIVE_NONE && f->nodes[edge->to].step;
}

/* Raises a loop's count from its entries to its passes, and returns the times it went back. */
static uint64_t loop_close(hr_block *loop, uint64_t passes)
{
    uint64_t returns = passes > loop->count ? passes - loop->count : 0;
    loop->count += returns;
    return returns;
}

/* Makes r->blocks from the fragment's nodes, with code offsets into the fragment, and adds its
 * edges to the recording. */
static void fragment_count(reader *r, const fragment *f, hr_recording *recording)
{
    uint64_t code = 0;
    r->blocks.count = 0;
    for (const hr_live_node *node = f->nodes; node < f->nodes + f->header->node_count; node++) {
        const module *m = &r->modules.items[node->module];
        HR_PUSH(r->blocks, (hr_block){m->index, node->length, m->record->address + node->offset,
                                      code, 0, counter_value(r, f, node->repeat_counter), 0, 0});
        code += node->length;
    }
    uint64_t *counts = r->edge_counts.items;
    for (size_t i = 0; i < f->header->edge_count; i++)
        if (f->edges[i].to != HR_LIVE_NONE && !is_stepped(f, &f->edges[i]))
            r->blocks.items[f->edges[i].to].count += counts[i];
    for (size_t i = 0; i < f->header->edge_count; i++) {
        const hr_live_edge *edge = &f->edges[i];
        uint64_t count = is_stepped(f, edge) ? loop_close(&r->blocks.items[edge->to],
                                                          counts[i] / f->nodes[edge->to].step)
                                             : counts[i];
        uint16_t owner = edge->from == HR_LIVE_NONE ? edge->to : edge->from;
        if (!count || owner == HR_LIVE_NONE)
            continue;
        hr_block *block = &r->blocks.items[owner];
        block->inserted += count * edge->inserted;

        if (edge->displacement_bytes)
            HR_PUSH(recording->edges,
                    (hr_edge){block->module, block->address + block->length,
                              edge_target(block, f->code + block->code, edge->displacement_bytes),
                              count});
    }
}

static void block_add(hr_recording *recording, const fragment *f, hr_block block)
{
    if (!block.count || !block.length)
        return;
    if (f->nodes->traced) {
        block.traced = block.count;
        block.inserted = 0;
    }
    HR_RESERVE(recording->code, block.length);
    memcpy(recording->code.items + recording->code.count, f->code + block.code, block.length);
    block.code = recording->code.count;
    recording->code.count += block.length;
    HR_PUSH(recording->blocks, block);
}

static void fragment_add(reader *r, const fragment *f, const hr_live_sample *departures,
                         size_t departure_count, hr_recording *recording)
{
    size_t node_count = f->header->node_count;
    HR_RESERVE(r->edge_counts, f->header->edge_count + 1U);
    HR_RESERVE(r->balances, node_count + 1);
    memset(r->balances.items, 0, node_count * sizeof(hr_balance));
    for (size_t i = 0; i < f->header->edge_count; i++)
        r->edge_counts.items[i] = counter_value(r, f, f->edges[i].counter);
    for (const hr_live_sample *d = departures; d < departures + departure_count; d++)
        if (d->address >> 16 < node_count)
            r->balances.items[d->address >> 16].surplus -= (int64_t)d->amount;
    hr_conservation_solve(f->edges, f->header->edge_count, r->balances.items, node_count,
                          r->edge_counts.items);
    fragment_count(r, f, recording);
    /* A thread that left in the middle of a node ran only the start of it. */
    for (const hr_live_sample *d = departures; d < departures + departure_count; d++) {
        hr_block *whole = d->address >> 16 < node_count ? &r->blocks.items[d->address >> 16] : NULL;
        uint16_t ran_bytes = (uint16_t)d->address;
        if (!whole || ran_bytes >= whole->length)
            continue;
        uint64_t count = d->amount < whole->count ? d->amount : whole->count;
        whole->count -= count;
        block_add(
            recording, f,
            (hr_block){whole->module, ran_bytes, whole->address, whole->code, count, 0, 0, 0});
    }
    HR_EACH (block, r->blocks)
        block_add(recording, f, *block);
}

static uint64_t departure_key(const void *item, int level)
{
    (void)level;
    return ((const hr_live_sample *)item)->module;
}

static void fragments_add(reader *r, hr_recording *recording)
{
    HR_SORT(r->departures, departure_key, 1);
    HR_PUSH(r->departures, (hr_live_sample){.module = UINT32_MAX});
    HR_RESERVE(recording->blocks, r->node_total);
    HR_RESERVE(recording->edges, r->node_total);
    HR_RESERVE(recording->code, r->code_bytes);
    const hr_live_sample *departures = r->departures.items;
    for (size_t i = 0; i < r->fragments.count; i++) {
        size_t count = 0;
        while (departures[count].module == i)
            count++;
        fragment f = fragment_open(r->fragments.items[i]);
        fragment_add(r, &f, departures, count, recording);
        hr_live_targets_add(&r->calls, i, f.header, r->edge_counts.items, r->blocks.items,
                            recording);
        departures += count;
    }
}

static bool file_take(reader *r, const char *path, hr_recording *recording, hr_error *error)
{
    const hr_live_header *header = (const hr_live_header *)r->file.bytes;
    if (r->file.size < sizeof *header || memcmp(header->file.magic, HR_LIVE_MAGIC, 8) != 0)
        return hr_fail(error, "%s: the process left nothing to read", path);
    if (header->file.format != HR_LIVE_FORMAT)
        return hr_fail(error, "%s: format %u is from a newer Headroom; upgrade to read it", path,
                       header->file.format);
    size_t damage = log_take(r);
    if (damage)
        return hr_fail(error, "%s: damaged at byte %zu; run the program again", path, damage);
    process_add(r, recording);
    samples_add(r, recording);
    r->calls.file = r->file.bytes;
    hr_live_arrivals_add(&r->calls, recording);
    hr_live_paths_add(&r->calls, r->threads.count ? r->threads.items[0]->start_ns : 0, recording);
    counters_sum(r);
    fragments_add(r, recording);
    hr_live_accounts_add(&r->accounts, (uint32_t)(recording->threads.count - r->threads.count),
                         recording);
    return true;
}

bool hr_live_file_read(const char *path, hr_recording *recording, hr_error *error)
{
    reader r = {0};
    bool ok = hr_file_map(path, &r.file, error) && file_take(&r, path, recording, error);
    hr_file_unmap(&r.file);
    free(r.modules.items);
    free(r.threads.items);
    free(r.sample_tables.items);
    free(r.fragments.items);
    free(r.counter_tables.items);
    free(r.counters.items);
    hr_live_accounts_free(&r.accounts);
    free(r.departures.items);
    hr_live_calls_free(&r.calls);
    free(r.edge_counts.items);
    free(r.balances.items);
    free(r.blocks.items);
    return ok;
}
