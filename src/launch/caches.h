#ifndef HR_LAUNCH_CACHES_H
#define HR_LAUNCH_CACHES_H

#include "machine/machine.h"

/* Sets, in this process's environment, the caches that the runtime is to simulate: this machine's,
 * or none if it is NULL or its caches are unknown. */
void hr_caches_announce(const hr_machine *machine);

#endif
