#include "model/overhead.h"

#include <math.h>

double hr_overhead_s(hr_overhead_evidence evidence, double clock_hz)
{
    /* A sample often lands on an inserted instruction because the one before it was slow, so the
     * samples give only an upper limit. */
    const double cycles_per_instruction = 0.25;
    return fmin(evidence.inserted_s,
                evidence.inserted_instructions * cycles_per_instruction / clock_hz);
}
