/* The threads that measure a machine, and their memory. */
#ifndef HR_MACHINE_PROBE_TEAM_H
#define HR_MACHINE_PROBE_TEAM_H

#include "machine/probe/probe.h"
#include "platform/topology.h"

/* Gives each CPU a worker, with an arena that outgrows the reported caches if half of
 * `available_bytes` allows. The first arena does so alone, the others together. Call
 * hr_probe_team_free() whether or not it succeeds. */
bool hr_probe_team_create(const hr_topology *topology, double available_bytes, hr_probe_team *team,
                          hr_error *error);
void hr_probe_team_free(hr_probe_team *team);

/* Has each worker fill its own arena with ordinary numbers, which places it in its NUMA node. */
bool hr_team_fill(hr_probe_team *team, hr_error *error);

#endif
