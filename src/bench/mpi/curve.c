#include "bench/mpi/curve.h"

#include "base/clock.h"
#include "base/numbers/median.h"
#include "bench/bench.h"
#include "machine/message_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAPS = 7, ROUGH_LAPS = 3, REFINEMENTS = 3, MOST_SIZES = 40, MOST_ITERATIONS = 1000000 };
enum { MEAN, COMPUTE, OVERALL, LEAST, MOST, FIGURES };

/* Of the time: the rest goes to finding the sizes. */
static const double final_share = 0.75;
/* No lap starts later than so many times the time asked for, however slow the link. */
static const double patience = 4;

static bool is_pair(const hr_exchange *exchange)
{
    return exchange->pattern < HR_BROADCAST;
}

static bool is_sum(const hr_exchange *exchange)
{
    return exchange->pattern == HR_REDUCE || exchange->pattern == HR_ALLREDUCE;
}

size_t hr_exchange_buffer_bytes(hr_exchange_pattern pattern, int ranks, size_t bytes)
{
    return pattern == HR_SCATTER || pattern == HR_ALLTOALL ? (size_t)ranks * bytes : bytes;
}

static char byte_sent(int rank, size_t index)
{
    return (char)(1 + (index + 7 * (size_t)rank) % 127);
}

/* Small whole numbers, whose sum is exact in any order. */
static float float_sent(size_t rank, size_t index)
{
    return (float)(index % 13 + rank % 2 + 1);
}

static void sent_fill(const hr_exchange *exchange, size_t bytes)
{
    int rank = exchange->ranks->rank;
    for (size_t i = 0; is_sum(exchange) && i < bytes / sizeof(float); i++)
        ((float *)exchange->sent)[i] = float_sent((size_t)rank, i);
    for (size_t i = 0; !is_sum(exchange) && i < bytes; i++)
        exchange->sent[i] = byte_sent(rank, i);
    if (bytes && hr_bench_planted("message"))
        exchange->sent[is_sum(exchange) ? sizeof(float) - 1 : 0] ^= 1;
}

static bool received_is_right(const hr_exchange *exchange)
{
    size_t bytes = (size_t)exchange->bytes, ranks = (size_t)exchange->ranks->count, wrong = 0;
    int rank = exchange->ranks->rank;
    hr_exchange_pattern pattern = exchange->pattern;
    if (rank == 0 ? pattern == HR_WINDOW || pattern == HR_BROADCAST : pattern == HR_REDUCE)
        return true; /* it receives nothing */
    if (is_sum(exchange)) {
        size_t odd_ranks = ranks / 2;
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            wrong += ((const float *)exchange->received)[i] !=
                     float_sent(0, i) * (float)ranks + (float)odd_ranks;
        return !wrong;
    }
    size_t offset = pattern == HR_SCATTER || pattern == HR_ALLTOALL ? (size_t)rank * bytes : 0;
    for (size_t part = 0; part < (pattern == HR_ALLTOALL ? ranks : 1); part++) {
        int from = is_pair(exchange) ? 1 - rank : (int)part;
        for (size_t i = 0; i < bytes; i++)
            wrong += exchange->received[part * bytes + i] != byte_sent(from, offset + i);
    }
    return !wrong;
}

static void point_check(hr_exchange exchange, hr_exchange_point *point)
{
    exchange.bytes = (int)point->bytes;
    memset(exchange.received, 0,
           hr_exchange_buffer_bytes(exchange.pattern, exchange.ranks->count, point->bytes));
    hr_exchange_run(&exchange, 1);
    point->wrong = hr_ranks_reduced(exchange.ranks, !received_is_right(&exchange), HR_MAX) > 0;
}

/* A pair's time is rank 0's, as that sees both the start and the end. */
static void trial_run(hr_exchange exchange, int iterations, bool overlapped,
                      double figures[FIGURES])
{
    const hr_ranks *ranks = exchange.ranks;
    double own_s = fmax(1e-9, hr_exchange_run(&exchange, iterations).time_s);
    if (is_pair(&exchange))
        hr_ranks_broadcast(ranks, &own_s, sizeof own_s, 0);
    exchange.compute_s = own_s;
    hr_exchange_times both =
        overlapped ? hr_exchange_run(&exchange, iterations) : (hr_exchange_times){0};
    figures[MEAN] = own_s / ranks->count;
    figures[COMPUTE] = both.compute_s / ranks->count;
    figures[OVERALL] = both.time_s / ranks->count;
    hr_ranks_allreduce(ranks, figures, LEAST, HR_SUM);
    figures[LEAST] = hr_ranks_reduced(ranks, own_s, HR_MIN);
    figures[MOST] = hr_ranks_reduced(ranks, own_s, HR_MAX);
    /* Ranks may round a sum differently, and must make the same choices. */
    hr_ranks_broadcast(ranks, figures, FIGURES * sizeof *figures, 0);
}

static void point_settle(hr_exchange_point *point, double (*laps)[FIGURES], size_t count, bool pair)
{
    double means[LAPS];
    for (size_t lap = 0; lap < count; lap++)
        means[lap] = laps[lap][MEAN];
    point->mean_s = hr_median(means, count);
    for (size_t lap = 0; lap < count; lap++)
        if (laps[lap][MEAN] == point->mean_s) {
            point->least_s = pair ? means[0] : laps[lap][LEAST];
            point->most_s = pair ? means[count - 1] : laps[lap][MOST];
            point->overall_s = laps[lap][OVERALL];
            point->compute_s = laps[lap][COMPUTE];
        }
}

/* Each lap times every size, so that a change in the machine's pace does not pass for a bend. */
static void laps_run(hr_exchange exchange, double seconds, size_t most_laps, bool overlapped,
                     hr_exchange_curve *curve)
{
    double(*figures)[LAPS][FIGURES] = hr_allocate(curve->count, sizeof *figures);
    double trial_s = seconds / (double)(most_laps * curve->count) / (overlapped ? 3 : 1);
    double end_s = hr_clock_s() + patience * seconds;
    HR_EACH (point, *curve)
        point->iterations = 0;
    size_t laps = 0;
    do {
        HR_EACH (point, *curve) {
            int iterations =
                point->mean_s > 0 ? (int)fmin(MOST_ITERATIONS, ceil(trial_s / point->mean_s)) : 1;
            double *own = figures[point - curve->items][laps];
            exchange.bytes = (int)point->bytes;
            trial_run(exchange, iterations, overlapped, own);
            point->mean_s = own[MEAN];
            point->iterations += iterations;
            point->total_s += iterations * (own[MEAN] + own[OVERALL]);
        }
    } while (++laps < most_laps &&
             hr_ranks_reduced(exchange.ranks, hr_clock_s() < end_s, HR_MIN) > 0);
    HR_EACH (point, *curve)
        point_settle(point, figures[point - curve->items], laps, is_pair(&exchange));
    free(figures);
}

/* New sizes are whole floats. Returns whether there are any. */
static bool sizes_refine(hr_exchange_curve *curve)
{
    hr_message_times times = {0};
    HR_EACH (point, *curve)
        HR_PUSH(times, (hr_message_time){.bytes = point->bytes, .time_s = point->mean_s});
    bool added = hr_message_sizes_refine(&times) > 0;
    curve->count = 0;
    HR_EACH (time, times)
        HR_PUSH(*curve,
                (hr_exchange_point){.bytes = isnan(time->time_s)
                                                 ? time->bytes / sizeof(float) * sizeof(float)
                                                 : time->bytes,
                                    .mean_s = time->time_s});
    free(times.items);
    return added;
}

/* On ordinary pages, as programs' buffers are: huge pages would flatter large messages. */
static char *buffer_make(size_t bytes)
{
    enum { PAGE_BYTES = 4096 };
    char *buffer = aligned_alloc(PAGE_BYTES, (bytes / PAGE_BYTES + 1) * PAGE_BYTES);
    if (!buffer)
        abort();
    return buffer;
}

void hr_exchange_curve_measure(hr_exchange exchange, double seconds, bool refine,
                               hr_exchange_curve *curve)
{
    size_t bytes = hr_exchange_buffer_bytes(exchange.pattern, exchange.ranks->count,
                                            curve->items[curve->count - 1].bytes);
    exchange.sent = buffer_make(bytes);
    exchange.received = buffer_make(bytes);
    sent_fill(&exchange, bytes);
    double rough_s = seconds * (1 - final_share) / (refine ? REFINEMENTS + 1 : 1);
    laps_run(exchange, rough_s, ROUGH_LAPS, false, curve);
    for (int round = 0;
         refine && round < REFINEMENTS && curve->count < MOST_SIZES && sizes_refine(curve); round++)
        laps_run(exchange, rough_s, ROUGH_LAPS, false, curve);
    laps_run(exchange, seconds * final_share, LAPS, !exchange.blocking && !is_pair(&exchange),
             curve);
    HR_EACH (point, *curve)
        point_check(exchange, point);
    free(exchange.sent);
    free(exchange.received);
}
