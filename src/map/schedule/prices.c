/* A price for each lane's time. Whatever the prices, if they sum to 1, the tasks' least priced
 * times sum to no more than the makespan. The best are the dual of the linear programme that shares
 * the tasks out in fractions. */
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_DOUBLINGS = 2, STAGES = 8 };

static void normalise(double *price, uint32_t lanes)
{
    double sum = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        sum += price[lane];
    for (uint32_t lane = 0; lane < lanes; lane++)
        price[lane] = fmax(price[lane] / sum, 1e-30);
}

/* In proportion to speed, which is best where lanes differ only by a factor. */
static void prices_guess(const hr_map_problem *problem, const double *least_s, double *price)
{
    double *sum_s = hr_allocate(problem->lanes, sizeof *sum_s);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        const double *time_s = hr_map_times(problem, task);
        for (uint32_t lane = 0; lane < problem->lanes; lane++) {
            price[lane] += time_s[lane] < INFINITY ? least_s[task] : 0;
            sum_s[lane] += time_s[lane] < INFINITY ? time_s[lane] : 0;
        }
    }
    for (uint32_t lane = 0; lane < problem->lanes; lane++)
        price[lane] = 1e-9 + (sum_s[lane] > 0 ? price[lane] / sum_s[lane] : 0);
    normalise(price, problem->lanes);
    free(sum_s);
}

/* Shares each task out in inverse proportion to a power, 2^doublings, of what it costs on each
 * lane. Unlike the cheapest lane alone, that does not jump at a tie. Returns the bound. */
static double loads_find(const hr_map_problem *problem, const double *price, int doublings,
                         double *load_s)
{
    double *share = hr_allocate(problem->lanes, sizeof *share), bound_s = 0;
    double reach = exp(ldexp(8, -doublings)); /* beyond which a share is too small to matter */
    memset(load_s, 0, problem->lanes * sizeof *load_s);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        const double *time_s = hr_map_times(problem, task);
        double least_s = INFINITY, shares = 0;
        for (uint32_t lane = 0; lane < problem->lanes; lane++)
            least_s = hr_smaller(least_s, share[lane] = price[lane] * time_s[lane]);
        bound_s += least_s;
        for (uint32_t lane = 0; least_s > 0 && lane < problem->lanes; lane++) {
            share[lane] = share[lane] <= reach * least_s ? least_s / share[lane] : 0;
            for (int i = 0; share[lane] > 0 && i < doublings; i++)
                share[lane] *= share[lane];
            shares += share[lane];
        }
        for (uint32_t lane = 0; least_s > 0 && lane < problem->lanes; lane++)
            if (share[lane] > 0)
                load_s[lane] += time_s[lane] * share[lane] / shares;
    }
    free(share);
    return bound_s;
}

double *hr_map_prices_find(const hr_map_problem *problem, const double *least_s)
{
    uint32_t lanes = problem->lanes;
    double *best = hr_allocate(lanes, sizeof *best), *price = hr_allocate(lanes, sizeof *price);
    double *load_s = hr_allocate(lanes, sizeof *load_s), best_s = -1;
    prices_guess(problem, least_s, price);
    int rounds = (int)fmin(25, 1 + 5e5 / ((double)problem->tasks * lanes));
    for (int round = 0; round < STAGES * rounds && best_s != 0; round++) {
        int doublings = FIRST_DOUBLINGS + round / rounds;
        double bound_s = loads_find(problem, price, doublings, load_s);
        if (bound_s > best_s) {
            best_s = bound_s;
            memcpy(best, price, lanes * sizeof *best);
        }
        for (uint32_t lane = 0; lane < lanes; lane++)
            price[lane] *= pow(fmax(0.02, load_s[lane] / bound_s), ldexp(1, -doublings));
        normalise(price, lanes);
    }
    free(price);
    free(load_s);
    return best;
}
