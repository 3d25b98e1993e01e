/* Measuring the computer that this process runs on.
 *
 * plan.h lists the probes, probe.h times each on a team.h, and the plan turns the results into
 * roofs. full.h adds the parallel costs, some from programs/. cache.h keeps the result. */
#ifndef HR_MACHINE_PROBE_MEASURE_H
#define HR_MACHINE_PROBE_MEASURE_H

#include "machine/probe/cache.h"

/* Measures the calling thread's CPUs within the cgroup's limits, for about `duration_s`, or as long
 * as one trial of everything takes. `root` is as in platform/cgroup.h. `options.full` adds some
 * seconds. On failure there is nothing to free. */
bool hr_machine_measure(hr_machine_options options, const char *root, double duration_s,
                        hr_machine *machine, hr_error *error);

#endif
