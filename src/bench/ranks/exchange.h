/* The patterns of messages that `bench mpi` times. They call MPI directly. */
#ifndef HR_BENCH_RANKS_EXCHANGE_H
#define HR_BENCH_RANKS_EXCHANGE_H

#include "bench/ranks/ranks.h"

typedef enum {
    HR_PING_PONG, /* these three are for a group of two */
    HR_WINDOW,    /* HR_WINDOW_MESSAGES at once to rank 1, then a short answer */
    HR_WINDOWS,   /* as many each way at once */
    HR_BROADCAST, /* the root is rank 0, which sends `sent` */
    HR_SCATTER,
    HR_REDUCE, /* sums floats */
    HR_ALLREDUCE,
    HR_ALLTOALL,
    HR_BARRIER,
} hr_exchange_pattern;

enum { HR_WINDOW_MESSAGES = 64 };

typedef struct {
    const hr_ranks *ranks;
    hr_exchange_pattern pattern;
    bool blocking;
    char *sent, *received;
    int bytes;        /* to or from each rank */
    double compute_s; /* to spend between the start of a non-blocking collective and its wait */
} hr_exchange;

typedef struct {
    double time_s, compute_s;
} hr_exchange_times;

/* This rank's mean for one iteration, after one that warms up. An untimed barrier parts the
 * iterations of a collective, so that they cannot overlap. */
hr_exchange_times hr_exchange_run(const hr_exchange *exchange, int iterations);

/* The MPI's name and version, for free(). */
char *hr_exchange_library(void);

#endif
