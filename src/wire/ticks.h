/* The processor's own clock, which is read without the kernel or the C library. */
#ifndef HR_WIRE_TICKS_H
#define HR_WIRE_TICKS_H

#include <stdint.h>

#ifdef __x86_64__
#define HR_TICKS_CLOCKSOURCE "tsc" /* as the kernel calls it */
#else
#define HR_TICKS_CLOCKSOURCE "arch_sys_counter"
#endif

static inline uint64_t hr_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

#endif
