#ifndef HR_MACHINE_PROBE_CURVE_H
#define HR_MACHINE_PROBE_CURVE_H

#include "machine/probe/probe.h"

/* Measures the first worker's latency and load bandwidth against the size of the working set, from
 * 4 KiB to all its arena, over and over for about `duration_s`. Leaves pointers in the arena. */
bool hr_curve_measure(hr_probe_team *team, double duration_s, hr_machine *machine, hr_error *error);

#endif
