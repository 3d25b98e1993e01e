/* What follows from the raw measurements of a machine, and which arrays measure each level. */
#ifndef HR_MACHINE_LEVELS_H
#define HR_MACHINE_LEVELS_H

#include "machine/machine.h"

/* Finds the plateaus of the latency curve, and from them sets each level's latency and each cache's
 * effective size. The curve overrules the caches reported. A level that it does not show, memory
 * too if it stops short, keeps an unknown latency. */
void hr_levels_find(hr_machine *machine);

/* How much of a shared cache one thread keeps depends on what others do at that moment. So a last
 * cache that is measured at half of its reported size or more takes the reported size. */
void hr_levels_settle(hr_machine *machine);

/* In a VM, the memory bandwidth of a team depends on where the host has put its CPUs, which changes
 * more slowly than a measurement lasts. If an earlier one of the same machine found a roof a
 * quarter higher, this takes over its higher rates and returns true. */
bool hr_levels_keep_best(hr_machine *machine, const hr_machine *earlier);

/* The bytes that must be walked through for nearly none of them to stay in a cache of this size. */
size_t hr_levels_memory_bytes(size_t last_cache_bytes);

/* The bytes a thread that lie in a cache and not in the one above, when `threads` threads use
 * instances[l] instances of each cache l. 0 if there is no such size. */
size_t hr_levels_working_set(const hr_machine *machine, hr_level level, int threads,
                             const int instances[HR_LEVEL_MEMORY]);

/* A core's theoretical f64 FLOPs a cycle: its lanes times the fewest units that explain the
 * measured peak. */
double hr_flops_per_cycle_infer(double flops_per_s, double clock_hz, int lanes);

#endif
