/* A benchmark is a folder here, an hr_benchmark, and a row in benchmarks.c. All ranks call its
 * functions together, once for each size and thread count. Rank 0's results are the ones shown.
 *
 * bench.c sweeps, point.h runs one size on the job.h's CPUs, and each benchmark adds to a result.h,
 * which view/ shows. ranks/, device/, dense/, sparse/, grid/ and files/ are shared. */
#ifndef HR_BENCH_BENCH_H
#define HR_BENCH_BENCH_H

#include "base/options/options.h"
#include "bench/ranks/ranks.h"
#include "bench/result.h"
#include "machine/mixed_roof.h"

typedef struct hr_benchmark hr_benchmark;

/* One point of a sweep. */
typedef struct {
    const hr_benchmark *benchmark;
    void *options; /* its own */
    const hr_ranks *ranks;
    int host_rank, host_ranks; /* among the ranks on this host */
    int threads;         /* of each rank. In `run`, a plain `omp parallel` has so many, pinned */
    size_t size;         /* from --size or -n; 0 asks `plan` to choose */
    const size_t *sizes; /* with `sweeps_itself`: all that were given; `size` is the largest */
    size_t size_count;
    double seconds; /* from --seconds, or the benchmark's own */
    bool brief;     /* part of the suite: choose a size that is done in about two seconds */
    hr_width width; /* for HR_LOOPS: the widest that the CPUs have and --isa allows */

    /* The same on all ranks. */
    double memory_bytes;                 /* that a rank may allocate */
    double cache_bytes[HR_LEVEL_MEMORY]; /* a rank's threads' share of each level; 0 if none */

    /* Known in `run` only. The roofs are of all ranks together, and NAN if unknown. */
    const hr_machine *machine; /* this host */
    double peak_flops_per_s[HR_FP_F32 + 1];
    hr_level_kernels levels[HR_LEVELS];
} hr_bench;

struct hr_benchmark {
    const char *name;
    const char *summary;  /* one short line, for the list */
    const char *doc;      /* for --help: what it does, "\v", and an example */
    const char *size_doc; /* what --size counts */
    double seconds;       /* the default of --seconds */

    /* Its own, which may have any letter but h, n and t. Their input is `options_bytes` long, and
     * starts as `defaults`, or as zeros if that is NULL. */
    hr_option_table options;
    size_t options_bytes;
    const void *defaults;

    /* Each rank runs a copy of its own and gives its own rates and roof. The result is then the
     * slowest rank's rate times the ranks, and nodes are compared. */
    bool copies;
    bool in_suite;
    bool only_messages; /* it has one thread a rank and no roof */
    bool sweeps_itself; /* one `run` takes all the sizes */
    int least_ranks;    /* if it is 2, and there is no launcher, Headroom starts one */

    /* May be NULL. The size whose working set is so many bytes. With it, and no --size, there is a
     * point in each cache and one in memory. */
    size_t (*size_of_bytes)(double bytes);

    /* May be NULL. Whether these options ask for a fixed amount of work. The whole command may then
     * be what is timed, so it never measures the machine, and has roofs only if they are known. */
    bool (*work_is_fixed)(const void *options);

    /* May be NULL. Reads input files, once, before `plan`; and frees what `options` holds. */
    bool (*load)(const hr_bench *bench, hr_error *error);
    void (*unload)(void *options);

    /* Quickly chooses bench->size if that is 0, and refuses what cannot work. */
    bool (*plan)(hr_bench *bench, hr_error *error);

    /* May be NULL. What the neediest rank allocates at bench->size; it must rise with the size. A
     * size that does not fit is refused with the largest that does and that `plan` accepts. */
    double (*memory_bytes)(const hr_bench *bench);

    /* Adds results. A failed check is no failure here: see hr_bench_check(). A rank that may fail
     * alone calls hr_ranks_agree() before it next communicates. */
    bool (*run)(const hr_bench *bench, hr_bench_report *report, hr_error *error);
};

extern const hr_benchmark *const hr_benchmarks[]; /* ends with NULL */

/* NULL if there is none of that name. */
const hr_benchmark *hr_benchmark_find(const char *name);

/* A new result for this point, with all figures unknown. All ranks add the same results. The
 * pointer lasts as long as the report. */
hr_bench_result *hr_bench_result_add(const hr_bench *bench, hr_bench_report *report,
                                     const char *variant);

/* Sets the roof of a result that is scored in FLOPs. With `copies` it is one rank's share. */
void hr_bench_roof_compute(const hr_bench *bench, hr_bench_result *result,
                           hr_fp_precision precision);

/* Sets the roof of a result to the lower of the f64 or f32 peak and what the bandwidth allows, for
 * a loop in which each rank goes over `working_set_bytes`. If the score is in bytes, pass 1 for
 * `score_per_byte`; otherwise FLOPs a byte. */
void hr_bench_roof_traffic(const hr_bench *bench, hr_bench_result *result,
                           hr_fp_precision precision, double working_set_bytes,
                           double score_per_byte, hr_traffic_mix mix);

/* The first level that holds a rank's working set. */
hr_level hr_bench_level(const hr_bench *bench, double working_set_bytes);

/* A rank's share of the last level of cache. */
double hr_bench_last_cache_bytes(const hr_bench *bench);

/* For tests of the checks: whether HEADROOM_PLANT_ERROR is this word. If so, spoil the computation
 * in a way that the check of that name must find. */
bool hr_bench_planted(const char *check);

/* Zeroed memory on huge pages where the system has them, aligned to 4096 bytes. A page lies near
 * the thread that touches it first. Aborts if there is none, which `memory_bytes` rules out. */
void *hr_bench_array_untouched(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* The same, touched by the threads in equal blocks, as `schedule(static)` divides a loop. */
void *hr_bench_array(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void hr_bench_array_free(void *array);

typedef struct {
    size_t first, count;
} hr_bench_part;

/* The calling OpenMP thread's block of `count` items. It starts on a multiple of `grain`. */
hr_bench_part hr_bench_part_own(size_t count, size_t grain);

typedef struct {
    void (*run)(void *context, size_t calls); /* does the work `calls` times over */
    void (*reset)(void *context); /* untimed, before each `run`, whose `calls` is then 1 */
    void *context;
} hr_bench_work;

typedef struct {
    double best_s;  /* of one call, on the slowest rank, in the best repetition */
    double own_s;   /* the best on this rank */
    double total_s; /* of all repetitions */
    size_t repetitions;
    bool had_cores; /* throughout some repetition, so other work did not lengthen the best */
} hr_bench_timing;

/* Repeats for about `seconds`, and at least once; all ranks start each repetition together. Without
 * a `reset`, short calls are batched until the clock can time them. */
hr_bench_timing hr_bench_time(const hr_bench *bench, hr_bench_work work, double seconds);

#endif
