#include "estimate/cost/cost.h"

#include <stdlib.h>

const char *const hr_count_names[] = {"add",           "sub",         "mul",      "div",
                                      "library_calls", "memory_refs", "io_bytes", "message_bytes"};
const char *const hr_limit_names[] = {"arithmetic", "divides", "chains", "instructions",
                                      "library",    "l2",      "l3",     "memory",
                                      "io",         "messages"};
const char *const hr_guess_names[] = {"extent", "trips",     "mean",       "recursion",
                                      "amount", "item_size", "exit",       "sample",
                                      "call",   "branch",    "unfollowed", "namesake"};

void hr_cost_counts(const hr_cost_work *work, double counts[HR_COUNTS])
{
    const double *of = work->of;
    double library_calls = 0;
    for (hr_unit unit = HR_UNIT_ABS; unit <= HR_UNIT_ATAN; unit++)
        library_calls += of[unit];
    const double all[HR_COUNTS] = {of[HR_UNIT_ADD],     of[HR_UNIT_SUB],         of[HR_UNIT_MUL],
                                   of[HR_UNIT_DIV],     library_calls,           of[HR_UNIT_MEMORY],
                                   of[HR_UNIT_IO_BYTE], of[HR_UNIT_MESSAGE_BYTE]};
    for (int i = 0; i < HR_COUNTS; i++)
        counts[i] = all[i];
}

double hr_cost_flops(const hr_cost_work *work)
{
    const double *of = work->of;
    return of[HR_UNIT_ADD] + of[HR_UNIT_SUB] + of[HR_UNIT_MUL] + of[HR_UNIT_DIV] +
           of[HR_UNIT_SQRT] + of[HR_UNIT_MIN_MAX];
}

void hr_cost_free(hr_cost *cost)
{
    HR_EACH (routine, cost->routines) {
        HR_EACH (loop, routine->loops) {
            free(loop->formula);
            free(loop->figures.times_s);
        }
        free(routine->loops.items);
        free(routine->figures.times_s);
    }
    HR_EACH (guess, cost->guesses)
        free(guess->open.items);
    free(cost->routines.items);
    free(cost->machines.items);
    free(cost->guesses.items);
    *cost = (hr_cost){0};
}
