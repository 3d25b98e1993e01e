/* What a recording holds on OpenMP. These totals are exact, however long the run. */
#ifndef HR_MODEL_OPENMP_RECORDS_H
#define HR_MODEL_OPENMP_RECORDS_H

#include "trace/openmp.h"

/* A thread that took part in a parallel region, or several that did so one after another. */
typedef struct {
    uint32_t process;
    uint32_t number;     /* in its process; 0 is the first to open a region */
    uint32_t is_worker;  /* made by the OpenMP runtime, so idle outside regions */
    uint32_t cpu_count;  /* of the CPUs that it may run on; 0 where unknown */
    uint32_t first_cpu;  /* the lowest of them */
    uint64_t cpu_digest; /* equal for equal sets */
} hr_omp_thread;

/* One thread's part in all the calls of one parallel region. A nested region's time is its own,
 * and not the outer one's. */
typedef struct {
    uint32_t thread; /* in hr_recording.omp_threads */
    uint32_t module; /* or HR_NO_MODULE */
    uint64_t address;
    uint32_t level;        /* 1 for a region that is inside no other */
    uint64_t calls, forks; /* all that it took part in, and those as the master */
    uint64_t members;      /* the sizes of the teams that it forked, summed */
    uint64_t wall_ns;      /* from fork to join, of those that it forked */
    uint64_t tasks;        /* explicit ones that it ran */
    uint64_t state_ns[HR_OMP_STATES];
} hr_omp_total;

#endif
