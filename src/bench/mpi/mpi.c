/* The times of messages and collectives, defined as OSU's benchmarks do. */
#include "base/sort.h"
#include "base/words.h"
#include "bench/mpi/lines.h"

#include <limits.h>
#include <stdlib.h>

enum { PAIR_BYTES = 4 << 20, COLLECTIVE_BYTES = 1 << 20, MOST_BYTES = 1 << 30, BRIEF_BYTES = 8 };
enum { LISTED_RANKS = 16 };

static const hr_mpi_test tests[] = {
    {"latency", "Latency", HR_PING_PONG, true, true},
    {"ilatency", "Non-blocking Latency", HR_PING_PONG, false, false},
    {"bw", "Bandwidth", HR_WINDOW, false, true},
    {"bibw", "Bi-Directional Bandwidth", HR_WINDOWS, false, false},
    {"bcast", "Broadcast Latency", HR_BROADCAST, true, false},
    {"scatter", "Scatter Latency", HR_SCATTER, true, false},
    {"reduce", "Reduce Latency", HR_REDUCE, true, false},
    {"allreduce", "Allreduce Latency", HR_ALLREDUCE, true, true},
    {"alltoall", "All-to-All Latency", HR_ALLTOALL, true, false},
    {"barrier", "Barrier Latency", HR_BARRIER, true, false},
    {"ibcast", "Non-blocking Broadcast Latency", HR_BROADCAST, false, false},
    {"iscatter", "Non-blocking Scatter Latency", HR_SCATTER, false, false},
    {"ireduce", "Non-blocking Reduce Latency", HR_REDUCE, false, false},
    {"iallreduce", "Non-blocking Allreduce Latency", HR_ALLREDUCE, false, false},
    {"ialltoall", "Non-blocking All-to-All Latency", HR_ALLTOALL, false, false},
    {"ibarrier", "Non-blocking Barrier Latency", HR_BARRIER, false, false},
};

typedef struct {
    unsigned skipped; /* bits */
    int peer;         /* 0 to choose */
} choice;

static bool is_chosen(const hr_bench *bench, const hr_mpi_test *test)
{
    return bench->brief ? test->in_suite
                        : !(((const choice *)bench->options)->skipped >> (test - tests) & 1);
}

/* Collectives stop sooner, unless the user gave the sizes. */
static size_t largest_size(const hr_bench *bench, const hr_mpi_test *test)
{
    bool is_capped = !bench->size_count && test->pattern >= HR_BROADCAST;
    return is_capped && bench->size > COLLECTIVE_BYTES ? COLLECTIVE_BYTES : bench->size;
}

static hr_exchange_curve sizes_choose(const hr_bench *bench, const hr_mpi_test *test)
{
    hr_exchange_curve curve = {0};
    size_t grain = test->pattern == HR_REDUCE || test->pattern == HR_ALLREDUCE ? sizeof(float) : 1;
    size_t most = largest_size(bench, test);
    if (test->pattern == HR_BARRIER)
        HR_PUSH(curve, (hr_exchange_point){0});
    else if (bench->brief)
        HR_PUSH(curve,
                (hr_exchange_point){.bytes = hr_mpi_is_bandwidth(test) ? most : BRIEF_BYTES});
    else if (bench->size_count)
        for (size_t i = 0; i < bench->size_count; i++)
            HR_PUSH(curve,
                    (hr_exchange_point){.bytes = (bench->sizes[i] + grain - 1) / grain * grain});
    else
        for (size_t bytes = test->pattern == HR_PING_PONG ? 0 : grain; bytes <= most;
             bytes += bytes + !bytes)
            HR_PUSH(curve, (hr_exchange_point){.bytes = bytes});
    if (curve.count)
        HR_SORT_BY(point, curve, point->bytes);
    return curve;
}

/* Ranks outside the pair sleep, and then learn what it found. */
static hr_exchange_curve test_measure(const hr_bench *bench, const hr_ranks *pair,
                                      const hr_mpi_test *test)
{
    hr_exchange_curve curve = sizes_choose(bench, test);
    hr_exchange exchange = {test->pattern < HR_BROADCAST ? pair : bench->ranks, test->pattern,
                            .blocking = test->blocking};
    if (exchange.ranks)
        hr_exchange_curve_measure(exchange, bench->seconds, !bench->size_count && curve.count > 1,
                                  &curve);
    hr_ranks_rest(bench->ranks);
    size_t count = curve.count;
    hr_ranks_broadcast(bench->ranks, &count, sizeof count, 0);
    HR_RESERVE(curve, count);
    curve.count = count;
    hr_ranks_broadcast(bench->ranks, curve.items, count * sizeof *curve.items, 0);
    return curve;
}

static void test_run(const hr_bench *bench, const hr_ranks *pair, const hr_mpi_test *test,
                     hr_bench_report *report)
{
    hr_exchange_curve curve = test_measure(bench, pair, test);
    hr_mpi_heading_add(test, report);
    HR_EACH (point, curve) {
        hr_bench_result *result = hr_bench_result_add(bench, report, test->name);
        result->size = point->bytes;
        result->ranks = test->pattern < HR_BROADCAST ? 2 : result->ranks;
        result->time_s = point->total_s;
        result->aside = !bench->brief && test->pattern == HR_WINDOWS && is_chosen(bench, test - 1);
        hr_bench_check(result, !point->wrong, "%s delivered wrong data", test->name);
        hr_mpi_point_add(test, point, result, report);
    }
    free(curve.items);
}

/* The first rank on another node, if there is one. */
static int peer_choose(const hr_bench *bench, const hr_bench_report *report)
{
    int peer = ((const choice *)bench->options)->peer;
    for (int rank = 1; !peer && rank < bench->ranks->count; rank++)
        peer = report->places.items[rank].node ? rank : 0;
    return peer ? peer : 1;
}

static void placement_add(const hr_bench *bench, int peer, hr_bench_report *report)
{
    char *library = hr_exchange_library();
    hr_bench_line_add(report, "# %s, %d ranks on %s", library, bench->ranks->count,
                      hr_word_plural(report->nodes, "node").text);
    free(library);
    for (int rank = 0; rank < bench->ranks->count; rank++) {
        const hr_bench_place *place = &report->places.items[rank];
        if (rank < LISTED_RANKS || rank == peer)
            hr_bench_line_add(report, "# Rank %d on %s, CPUs %s", rank, place->host,
                              place->cpus ? place->cpus : "as OpenMP's settings say");
    }
    if (bench->ranks->count > LISTED_RANKS)
        hr_bench_line_add(report, "# --json gives the places of all ranks");
    const char *where = report->places.items[peer].node ? "between nodes" : "within a node";
    hr_bench_line_add(report, "# Latency and bandwidth are between ranks 0 and %d, %s", peer,
                      where);
    if (bench->brief)
        hr_bench_note_add(report, "Latency and bandwidth are between ranks 0 and %d, %s.", peer,
                          where);
}

static bool mpi_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    int peer = peer_choose(bench, report);
    bool paired = bench->ranks->rank == 0 || bench->ranks->rank == peer;
    hr_ranks pair = hr_ranks_split(bench->ranks, paired, bench->ranks->rank);
    placement_add(bench, peer, report);
    for (const hr_mpi_test *test = tests; test < tests + HR_LENGTH(tests); test++)
        if (is_chosen(bench, test))
            test_run(bench, paired ? &pair : NULL, test, report);
    report->lines_suffice = true;
    hr_ranks_free(&pair);
    return true;
}

static double mpi_memory_bytes(const hr_bench *bench)
{
    size_t most = 0;
    for (const hr_mpi_test *test = tests; test < tests + HR_LENGTH(tests); test++) {
        size_t bytes =
            hr_exchange_buffer_bytes(test->pattern, bench->ranks->count, largest_size(bench, test));
        most = is_chosen(bench, test) && bytes > most ? bytes : most;
    }
    return 3 * (double)most; /* MPI may keep a copy */
}

static bool mpi_plan(hr_bench *bench, hr_error *error)
{
    int peer = ((const choice *)bench->options)->peer;
    if (peer >= bench->ranks->count)
        return hr_fail(error, "--peer %d is not a rank; the last is %d", peer,
                       bench->ranks->count - 1);
    if (bench->size > MOST_BYTES)
        return hr_fail(error, "a message of %zu bytes is too large; the largest is %d", bench->size,
                       MOST_BYTES);
    if (!bench->size)
        for (bench->size = PAIR_BYTES;
             bench->size > BRIEF_BYTES && mpi_memory_bytes(bench) > bench->memory_bytes / 2;)
            bench->size /= 2;
    return true;
}

static void tests_read(const hr_option_use *use)
{
    const char *names[HR_LENGTH(tests)];
    for (size_t i = 0; i < HR_LENGTH(tests); i++)
        names[i] = tests[i].name;
    hr_option_store(use, hr_option_some_of(use, names, HR_LENGTH(tests)));
}

static const hr_option options[] = {
    {"only", "LIST",
     "Some of latency, bw, bibw, bcast, scatter, reduce, allreduce, alltoall and barrier. An i in "
     "front, as in ibcast or ilatency, is the non-blocking form",
     .read = tests_read, HR_INTO(choice, skipped)},
    {"peer", "RANK", "Rank 0's partner (default: the first on another node, or 1)",
     HR_COUNT(1, INT_MAX), HR_INTO(choice, peer)},
    {0},
};

const hr_benchmark hr_mpi_benchmark = {
    .name = "mpi",
    .summary = "Latency, bandwidth and collectives",
    .doc = "The times of MPI's messages and collectives, in the columns of OSU's benchmarks. "
           "Without a launcher it starts two ranks on this host.\v"
           "Example:  mpirun -n 2 --map-by node headroom bench mpi --only latency,bw",
    .size_doc = "Bytes in a message (default: up to 4Mi, and closer where the curve bends)",
    .seconds = 0.4,
    .options = {.rows = options},
    .options_bytes = sizeof(choice),
    .in_suite = true,
    .only_messages = true,
    .sweeps_itself = true,
    .least_ranks = 2,
    .plan = mpi_plan,
    .memory_bytes = mpi_memory_bytes,
    .run = mpi_run,
};
