/* The probes of `machine --full`. Each adds to machine->parallel. What cannot be measured is left
 * out, with a note that says why. */
#ifndef HR_MACHINE_PROBE_FULL_H
#define HR_MACHINE_PROBE_FULL_H

#include "machine/probe/cache.h"
#include "machine/probe/probe.h"
#include "platform/topology.h"

typedef struct {
    hr_machine_options options;
    const hr_topology *topology;
    hr_probe_team *team; /* with its arenas filled */
} hr_full_setup;

typedef void hr_full_probe(const hr_full_setup *setup, hr_machine *machine);

hr_full_probe hr_core_latencies_measure, hr_numa_bandwidths_measure, hr_openmp_overheads_measure,
    hr_message_costs_measure, hr_file_bandwidth_measure, hr_devices_measure,
    hr_unit_times_measure; /* after messages and files, whose figures it takes */

void hr_unmeasured_note(hr_machine *machine, const char *what, const char *why);

#endif
