#ifndef HR_PLATFORM_SPAN_H
#define HR_PLATFORM_SPAN_H

#include "base/array.h"

#include <stdint.h>

/* The addresses from `start` up to, but not including, `end`. */
typedef struct {
    uint64_t start, end;
} hr_span;

typedef HR_ARRAY(hr_span) hr_spans;

static inline hr_span hr_span_overlap(hr_span a, hr_span b)
{
    return (hr_span){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

/* The index of the first of these sorted, disjoint spans that ends after the address. */
static inline size_t hr_spans_seek(const hr_spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
