#include "profile/overhead.h"

#include <math.h>

/* Where samples land says little: they gather behind slow instructions. So inserted instructions
 * are given their share of the time where the core issues all that it can, and less as it has idle
 * slots in which to hide them. */
double hr_overhead_s(hr_overhead_evidence evidence, double clock_hz)
{
    const double full_issue_rate = 5, usual_clock_hz = 3e9;
    if (evidence.inserted_instructions == 0 || evidence.time_s == 0)
        return 0;
    double all = evidence.instructions + evidence.inserted_instructions;
    double cycles = evidence.time_s * (isnan(clock_hz) ? usual_clock_hz : clock_hz);
    return evidence.time_s * evidence.inserted_instructions / all *
           fmin(1, all / cycles / full_issue_rate);
}
