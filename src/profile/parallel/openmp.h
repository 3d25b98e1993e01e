/* The OpenMP side of a recording: its parallel regions, and where each thread's time went.
 *
 * Arrays by hr_omp_state are seconds summed over threads. Spinning is in the state that it waits
 * in, never in HR_OMP_WORK. MPI calls are not seen here: one inside a region is part of
 * HR_OMP_WORK, and one outside is part of the serial time. */
#ifndef HR_PROFILE_PARALLEL_OPENMP_H
#define HR_PROFILE_PARALLEL_OPENMP_H

#include "recording/source.h"
#include "wire/openmp.h"

/* Spellings in reports: "work", "barrier", "lock", ... */
extern const char *const hr_omp_state_names[HR_OMP_STATES];

/* The threads of one number, over all processes, in one region. */
typedef struct {
    uint32_t number;
    double calls;
    double state_s[HR_OMP_STATES];
} hr_openmp_share;

/* A parallel construct, over all its calls and all processes. */
typedef struct {
    uint32_t module; /* or HR_NO_MODULE */
    uint64_t address;
    const char *function; /* NULL where unknown; the recording's */
    hr_source source;
    bool nested;     /* some of its calls were inside another region */
    bool is_dynamic; /* its threads took iterations or made tasks as they became free */
    double calls, tasks;
    double team_size; /* the mean */
    int processes;
    double wall_s;       /* from fork to join; the mean of the processes that ran it */
    double imbalance_s;  /* the part of wall_s that its mean thread waits at barriers */
    double load_balance; /* mean / max of its threads' work; NAN if they did none */
    uint32_t slowest;    /* the number of the thread that worked longest */
    double state_s[HR_OMP_STATES];
    HR_ARRAY(hr_openmp_share) shares; /* by rising number */
} hr_openmp_region;

/* A worker is useful in HR_OMP_WORK alone, and idle outside regions. Any other thread also runs
 * the serial code, so over a span that holds its regions it is useful for span - lost_s. */
typedef struct {
    uint32_t process; /* in hr_recording.trace.processes */
    uint32_t number;  /* in its process; 0 is the first to open a region */
    uint32_t stream;  /* in that process's threads: the one that last had this number */
    bool is_worker;
    double state_s[HR_OMP_STATES];
    double lost_s;   /* in all states but HR_OMP_WORK */
    double useful_s; /* over the life of its process */
    double idle_s;   /* likewise; 0 unless it is a worker */
} hr_openmp_thread;

/* A process that opened a region. */
typedef struct {
    uint32_t process; /* in hr_recording.trace.processes */
    size_t first_thread, thread_count;
    double start_s, life_s; /* the first counts from the start of the run */
    double parallel_s;      /* on the wall, inside the outermost regions */
    double serial_s;        /* the rest of its life */
} hr_openmp_process;

/* All arrays are empty if the program opened no parallel region. */
typedef struct {
    HR_ARRAY(hr_openmp_region) regions;    /* by falling wall time */
    HR_ARRAY(hr_openmp_process) processes; /* by rising index */
    HR_ARRAY(hr_openmp_thread) threads;    /* by process, then number */
    double state_s[HR_OMP_STATES];
    double idle_s; /* of workers outside regions */
} hr_openmp;

/* The result borrows from the recording. */
hr_openmp hr_openmp_create(const hr_recording *recording);
void hr_openmp_free(hr_openmp *openmp);

#endif
