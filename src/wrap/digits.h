#ifndef HR_WRAP_DIGITS_H
#define HR_WRAP_DIGITS_H

#include <stdint.h>

/* The number that a text starts with. New headers give strtoull a name that an old glibc lacks. */
static inline uint64_t hr_digits_read(const char *text)
{
    uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = 10 * number + (uint64_t)(*text - '0');
    return number;
}

#endif
