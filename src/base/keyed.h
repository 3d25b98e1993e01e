/* Pairs of numbers, sorted by the first in linear time. */
#ifndef HR_BASE_KEYED_H
#define HR_BASE_KEYED_H

#include "base/bisect.h"
#include "base/sort.h"

#include <stdint.h>

typedef struct {
    uint64_t key, value;
} hr_keyed;

typedef HR_ARRAY(hr_keyed) hr_keyed_array;

/* Equal keys keep their order. */
static inline void hr_keyed_sort(hr_keyed_array *array)
{
    HR_SORT_BY(pair, *array, pair->key);
}

/* How many pairs of a sorted array have a key of at most this. */
static inline size_t hr_keyed_rank(const hr_keyed_array *array, uint64_t key)
{
    return HR_BISECT(i, array->count, array->items[i].key <= key);
}

#endif
