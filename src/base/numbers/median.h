#ifndef HR_BASE_NUMBERS_MEDIAN_H
#define HR_BASE_NUMBERS_MEDIAN_H

#include <stddef.h>

/* Of a few values, one at least, which it sorts. Of an even number, the upper of the middle two. */
static inline double hr_median(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t place = i;
        for (; place && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    return values[count / 2];
}

#endif
