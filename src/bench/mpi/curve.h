/* The time of one pattern of messages over a range of sizes.
 *
 * mpi.c measures one for each test, and lines.h reports it. */
#ifndef HR_BENCH_MPI_CURVE_H
#define HR_BENCH_MPI_CURVE_H

#include "base/array.h"
#include "bench/ranks/exchange.h"

/* Times are of one iteration, in the median lap. The least and most are over the ranks for a
 * collective, and over the laps for a pair. */
typedef struct {
    size_t bytes;
    double mean_s, least_s, most_s;
    double overall_s, compute_s; /* of a non-blocking collective, with work before its wait */
    double total_s;
    int iterations; /* in all laps */
    bool wrong;     /* some rank received other data than was sent */
} hr_exchange_point;

typedef HR_ARRAY(hr_exchange_point) hr_exchange_curve;

/* The room that each of an exchange's two buffers needs. */
size_t hr_exchange_buffer_bytes(hr_exchange_pattern pattern, int ranks, size_t bytes);

/* Times the sizes in `curve`, which rise, for about `seconds`. With `refine`, adds sizes where the
 * curve bends. All of the exchange's ranks call it, and get the same. It makes the buffers. */
void hr_exchange_curve_measure(hr_exchange exchange, double seconds, bool refine,
                               hr_exchange_curve *curve);

#endif
