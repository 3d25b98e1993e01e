#include "machine/probe/team.h"

#include "machine/levels.h"
#include "platform/affinity.h"
#include "platform/load_watch.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Huge pages keep the TLB's reach out of the caches' latencies. */
static bool arena_map(hr_worker *worker, double wanted_bytes)
{
    size_t bytes = (size_t)(wanted_bytes / HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES;
    char *mapping = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    size_t skipped_bytes = -(uintptr_t)mapping % HUGE_PAGE_BYTES;
    munmap(mapping, skipped_bytes);
    munmap(mapping + skipped_bytes + bytes, HUGE_PAGE_BYTES - skipped_bytes);
    *worker = (hr_worker){.arena = mapping + skipped_bytes, .arena_bytes = bytes};
    madvise(worker->arena, bytes, MADV_HUGEPAGE);
    return true;
}

static void arenas_unmap(hr_probe_team *team)
{
    for (int i = 0; i < team->count; i++) {
        munmap(team->workers[i].arena, team->workers[i].arena_bytes);
        team->workers[i] = (hr_worker){0};
    }
}

/* All that the first `threads` CPUs can cache, were no level to repeat another. */
static size_t reported_bytes(const hr_topology *topology, size_t threads)
{
    size_t bytes = 0;
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
        bytes += topology->caches[level].size_bytes *
                 (size_t)topology->cpus.items[threads - 1].cache_instances[level];
    return bytes;
}

bool hr_probe_team_create(const hr_topology *topology, double available_bytes, hr_probe_team *team,
                          hr_error *error)
{
    *team = (hr_probe_team){.cpus = hr_allocate(topology->cpus.count, sizeof *team->cpus),
                            .workers = hr_allocate(topology->cpus.count, sizeof *team->workers),
                            .count = (int)topology->cpus.count,
                            .keeps_all_trials = hr_load_is_ignored()};
    for (int i = 0; i < team->count; i++)
        team->cpus[i] = topology->cpus.items[i].number;
    double all = (double)hr_levels_memory_bytes(reported_bytes(topology, topology->cpus.count));
    double alone = (double)hr_levels_memory_bytes(reported_bytes(topology, 1));
    /* A VM may show one last-level cache for CPUs that have one each, so a few CPUs all get what
     * one alone needs. */
    double other =
        fmax(fmax(all, fmin(alone * team->count, 0x1p30)) / team->count, 2 * HUGE_PAGE_BYTES);
    double first = fmax(other, alone);
    double scale = fmin(1, available_bytes / 2 / (first + other * (team->count - 1)));
    /* A limit on address space shows only as a mapping that fails. */
    while (other * scale >= HUGE_PAGE_BYTES) {
        int mapped = 0;
        while (mapped < team->count &&
               arena_map(&team->workers[mapped], (mapped ? other : first) * scale))
            mapped++;
        if (mapped == team->count)
            return true;
        arenas_unmap(team);
        scale /= 2;
    }
    return hr_fail(error,
                   "too little free memory to measure %d CPUs; raise the limit, or name a "
                   "machine file with --machine",
                   team->count);
}

void hr_probe_team_free(hr_probe_team *team)
{
    arenas_unmap(team);
    free(team->cpus);
    free(team->workers);
    *team = (hr_probe_team){0};
}

/* Not zeros, which some processors write faster, nor the subnormals that pointers look like. */
static void fill_work(int index, void *context)
{
    const hr_worker *worker = &((hr_probe_team *)context)->workers[index];
    const hr_stream_loop *loops = hr_kernels_find(HR_FP_F64, hr_kernels_widest())->streams;
    loops[HR_STREAM_STORE].run(worker->arena, worker->arena, worker->arena, worker->arena_bytes, 1);
}

bool hr_team_fill(hr_probe_team *team, hr_error *error)
{
    return hr_threads_run(team->cpus, team->count, fill_work, team, error);
}
