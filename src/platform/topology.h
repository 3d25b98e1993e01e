/* The part of the computer that a process may use, as hwloc reports it.
 *
 * platform/ asks the system, a subject a file: CPUs and their limits, ranks, ELF files, perf and
 * PAPI. Each gives plain values, so that analysis needs none of it. */
#ifndef HR_PLATFORM_TOPOLOGY_H
#define HR_PLATFORM_TOPOLOGY_H

#include "base/array.h"
#include "base/error.h"
#include "base/hardware.h"

typedef struct {
    int number, numa_node; /* the system's numbers */
    /* How many instances of each cache this CPU and those before it use. */
    int cache_instances[HR_LEVEL_MEMORY];
} hr_cpu;

typedef struct {
    /* In the order to fill them: one thread a core before any sibling, faster kinds of core first,
     * and spread over the last-level caches. */
    HR_ARRAY(hr_cpu) cpus;
    char *name;                                  /* of the processor, or NULL */
    int cores, packages, numa_nodes, core_kinds; /* that those CPUs lie in */
    size_t memory_bytes;
    hr_cache caches[HR_LEVEL_MEMORY]; /* the first CPU's */
} hr_topology;

/* Chooses CPUs from the list `allowed`: no more than a quota of CPUs keeps busy (INFINITY for no
 * quota), but at least one. hwloc's HWLOC_SYNTHETIC and HWLOC_XMLFILE stand in another computer. */
bool hr_topology_read(const char *allowed, double quota_cpus, hr_topology *found, hr_error *error);
void hr_topology_free(hr_topology *topology);

#endif
