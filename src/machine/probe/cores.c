/* What distance costs inside a node. */
#include "base/clock.h"
#include "base/numbers/median.h"
#include "machine/probe/full.h"
#include "machine/probe/program.h"
#include "platform/affinity.h"
#include "platform/load_watch.h"

#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A line's address decides which slice of the last cache it passes through, so several are used. */
enum { LINES = 15, LINE_SPACING = 4096 + 128, TRIPS = 200, ALL_PAIRS_CPUS = 16, NUMA_ROUNDS = 5 };

typedef struct {
    struct {
        alignas(128) atomic_int turn;
        char gap[LINE_SPACING - 128];
    } lines[LINES];
    double latencies_s[LINES];
} ping_pong;

/* The first trip on each line waits for the other thread, and is not timed. */
static void ping_pong_work(int index, void *context)
{
    ping_pong *exchange = context;
    for (int line = 0; line < LINES; line++) {
        atomic_int *turn = &exchange->lines[line].turn;
        double start_s = 0;
        for (int trip = -1; trip <= TRIPS; trip++) {
            int own = 2 * (trip + 1) + index;
            while (atomic_load_explicit(turn, memory_order_acquire) != own)
                ;
            start_s = trip == 0 ? hr_clock_s() : start_s;
            atomic_store_explicit(turn, own + 1, memory_order_release);
        }
        if (index == 0)
            exchange->latencies_s[line] = (hr_clock_s() - start_s) / (2 * TRIPS);
    }
}

/* The first CPU is paired with every other. Among the first few, which the topology spreads over
 * the last-level caches, so is each. */
void hr_core_latencies_measure(const hr_full_setup *setup, hr_machine *machine)
{
    const hr_probe_team *team = setup->team;
    for (int from = 0; from < team->count; from++)
        for (int to = from + 1; to < team->count && (from == 0 || to < ALL_PAIRS_CPUS); to++) {
            ping_pong exchange = {0};
            const int cpus[] = {team->cpus[from], team->cpus[to]};
            hr_error error;
            if (!hr_threads_run(cpus, 2, ping_pong_work, &exchange, &error)) {
                hr_unmeasured_note(machine, "latency between cores", error.message);
                return;
            }
            HR_PUSH(machine->parallel.core_latencies,
                    (hr_core_latency){(size_t)cpus[0], (size_t)cpus[1],
                                      hr_median(exchange.latencies_s, LINES)});
        }
}

/* The first thread of each core in a node, with the arenas that they touched first. */
static hr_probe_team node_team_create(const hr_full_setup *setup, int node)
{
    size_t cores = (size_t)setup->topology->cores;
    hr_probe_team team = {.cpus = hr_allocate(cores, sizeof(int)),
                          .workers = hr_allocate(cores, sizeof(hr_worker))};
    for (int i = 0; i < setup->topology->cores; i++)
        if (setup->topology->cpus.items[i].numa_node == node) {
            team.cpus[team.count] = setup->team->cpus[i];
            team.workers[team.count++] = setup->team->workers[i];
        }
    return team;
}

static bool node_pair_measure(const hr_probe_team *readers, const hr_probe_team *owners,
                              hr_numa_bandwidth *row, hr_error *error)
{
    hr_probe_team team = {.cpus = readers->cpus,
                          .workers = owners->workers,
                          .count = readers->count < owners->count ? readers->count : owners->count,
                          .keeps_all_trials = hr_load_is_ignored(),
                          .retry_until_s = INFINITY};
    size_t bytes = team.workers[team.count - 1].arena_bytes; /* the smallest */
    hr_probe probe = {.stream =
                          &hr_kernels_find(HR_FP_F64, hr_kernels_widest())->streams[HR_STREAM_LOAD],
                      .level = HR_LEVEL_MEMORY,
                      .working_set_bytes = bytes,
                      .warm_bytes = bytes / 2,
                      .threads = team.count};
    bool ok = true;
    for (int round = 0; ok && round < NUMA_ROUNDS; round++)
        ok = hr_probes_run(&team, team.count, &(hr_probes){&probe, 1, 1}, error);
    row->threads = team.count;
    row->bytes_per_s = probe.best;
    return ok;
}

void hr_numa_bandwidths_measure(const hr_full_setup *setup, hr_machine *machine)
{
    if (isnan(hr_machine_bandwidth(machine, HR_LEVEL_MEMORY, machine->cores)))
        return; /* the arenas fit in the caches, as a note says already */
    int nodes = 0;
    HR_EACH (cpu, setup->topology->cpus)
        nodes = cpu->numa_node >= nodes ? cpu->numa_node + 1 : nodes;
    hr_probe_team *teams = hr_allocate((size_t)nodes, sizeof *teams);
    for (int node = 0; node < nodes; node++)
        teams[node] = node_team_create(setup, node);
    hr_error error;
    bool ok = true;
    for (int i = 0; ok && i < nodes * nodes; i++) {
        hr_numa_bandwidth row = {.cpu_node = (size_t)(i / nodes),
                                 .memory_node = (size_t)(i % nodes)};
        const hr_probe_team *readers = &teams[row.cpu_node], *owners = &teams[row.memory_node];
        if (!readers->count || !owners->count)
            continue;
        ok = node_pair_measure(readers, owners, &row, &error);
        ok = ok && (row.bytes_per_s > 0 || hr_disturbed_fail(machine, &error));
        if (ok)
            HR_PUSH(machine->parallel.numa_bandwidths, row);
    }
    if (!ok)
        hr_unmeasured_note(machine, "NUMA bandwidth", error.message);
    for (int node = 0; node < nodes; node++) {
        free(teams[node].cpus);
        free(teams[node].workers);
    }
    free(teams);
}
