/* The ranks of a benchmark, and the CPUs and memory that each may use. */
#ifndef HR_BENCH_JOB_H
#define HR_BENCH_JOB_H

#include "bench/bench.h"
#include "platform/topology.h"

#include <sched.h>

typedef struct {
    cpu_set_t sets[8192 / CPU_SETSIZE]; /* the most CPUs that Linux is built for */
} hr_cpu_set;

typedef struct {
    hr_ranks ranks, host;
    int nodes;
    hr_cpu_set allowed, host_allowed; /* to this rank, and to any on its host */
    hr_topology topology;             /* of host_allowed */
    HR_ARRAY(int) cpus;               /* this rank's part of `allowed`, in the order to fill */
    int host_cpus;                    /* that the host's ranks can keep busy */
    int threads;                      /* by default; the same on all ranks, as are the next two */
    double memory_bytes;
    hr_width width;
} hr_bench_job;

/* All ranks call these together. Close a job even if it did not open. */
bool hr_bench_job_open(hr_ranks ranks, hr_bench_job *job, hr_error *error);
void hr_bench_job_close(hr_bench_job *job);

/* A point with all that the job decides. */
hr_bench hr_bench_job_point(const hr_bench_job *job, int threads);

/* Makes OpenMP's team so many threads, and pins them unless the user's settings place them. Returns
 * whether some host now has more threads than CPUs. */
bool hr_bench_job_pin(const hr_bench_job *job, int threads);

/* Fills in where the ranks run. */
void hr_bench_job_describe(const hr_bench_job *job, int threads, hr_bench_report *report);

#endif
