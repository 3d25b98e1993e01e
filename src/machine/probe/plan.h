/* Which probes measure a machine's roofs, and what their results say. */
#ifndef HR_MACHINE_PROBE_PLAN_H
#define HR_MACHINE_PROBE_PLAN_H

#include "machine/probe/probe.h"
#include "platform/topology.h"

/* Adds the probes for the first `threads` workers, given a machine whose levels have been found. */
void hr_probes_plan(const hr_machine *machine, const hr_topology *topology,
                    const hr_probe_team *team, int threads, hr_probes *probes);

/* Sets the machine's clock, peaks and bandwidths: for each, the best of its probes. */
void hr_probes_collect(const hr_probes *probes, hr_machine *machine);

#endif
