/* Loops in which each instruction waits for the one before. */
#include "machine/kernels/kernels.h"

enum { LINE_BYTES = 64 };

void hr_cycles_spend(size_t trips)
{
    /* The step is in a register, since some cores add constants while renaming, in no time. */
    size_t sum = 0, step = 1;
    __asm__ volatile("" : "+r"(step));
    while (trips--) {
#pragma GCC unroll 64
        for (int i = 0; i < HR_CYCLES_PER_TRIP; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum));
        }
    }
}

/* A congruential generator modulo a power of two visits every number once, if its increment is odd
 * and its multiplier is 1 modulo 4. Passing over the numbers beyond the array keeps one ring. */
void hr_chase_link(void *array, size_t bytes)
{
    size_t lines = bytes / LINE_BYTES, mask = 0;
    while (mask + 1 < lines)
        mask = 2 * mask + 1;
    size_t line = 0;
    do {
        size_t next = line;
        do
            next = (next * 0x9E3779B5 + 0x7F4A7C15) & mask;
        while (next >= lines);
        *(void **)((char *)array + line * LINE_BYTES) = (char *)array + next * LINE_BYTES;
        line = next;
    } while (line);
}

void *hr_chase_follow(void *start, size_t loads)
{
    while (loads--)
        start = *(void *volatile *)start;
    return start;
}
