#ifndef HR_MACHINE_PROBE_PROGRAMS_PIN_H
#define HR_MACHINE_PROBE_PROGRAMS_PIN_H

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

enum { HR_MASK_CPUS = 8192 }; /* the most that Linux is built for */

typedef cpu_set_t hr_cpu_mask[HR_MASK_CPUS / CPU_SETSIZE];

/* Pins the calling thread to the CPU whose number is in the text. */
static inline bool hr_pin(const char *cpu)
{
    hr_cpu_mask mask = {0};
    CPU_SET_S(strtoul(cpu, NULL, 10), sizeof mask, mask);
    return sched_setaffinity(0, sizeof mask, mask) == 0;
}

#endif
