#ifndef HR_LAUNCH_SYMBOLS_SPAN_H
#define HR_LAUNCH_SYMBOLS_SPAN_H

#include "base/array.h"
#include "base/bisect.h"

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
    return HR_BISECT(i, spans->count, spans->items[i].end <= address);
}

#endif
