#ifndef HR_BASE_SORT_H
#define HR_BASE_SORT_H

#include "base/array.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* For comparison functions: -1, 0 or 1 as `a` is below, equal to or above `b`. */
#define HR_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* qsort() of an HR_ARRAY, which may be empty. */
#define HR_QSORT(array, compare)                                                                   \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

/* The key of an item at a level; level 0 decides first. */
typedef uint64_t hr_sort_key(const void *item, int level);

/* A stable radix sort into rising order, for arrays on which qsort's comparisons cost too much. */
void hr_sort(void *items, size_t count, size_t item_bytes, hr_sort_key *key, int levels);

/* A key that puts quantities, which are not negative, in falling order. */
static inline uint64_t hr_sort_falling(double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return ~bits;
}

#define HR_SORT(array, key, levels)                                                                \
    hr_sort((array).items, (array).count, sizeof *(array).items, key, levels)

/* The same by keys at hand: `count` of level 0, then those of level 1, and so on. It frees them. */
void hr_sort_by_keys(void *items, size_t count, size_t item_bytes, uint64_t *keys, size_t levels);

/* Sorts an HR_ARRAY by one key or more, each an expression in the pointer `item`. The first decides
 * first. */
#define HR_SORT_BY(item, array, ...)                                                               \
    do {                                                                                           \
        __typeof__((array).items)(item) = (array).items;                                           \
        const size_t hr_count = (array).count,                                                     \
                     hr_levels = sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t);             \
        uint64_t *hr_keys = hr_allocate(hr_levels * hr_count, sizeof *hr_keys);                    \
        for (size_t hr_at = 0; hr_at < hr_count; hr_at++, (item)++) {                              \
            const uint64_t hr_own[] = {__VA_ARGS__};                                               \
            for (size_t hr_depth = 0; hr_depth < hr_levels; hr_depth++)                            \
                hr_keys[hr_depth * hr_count + hr_at] = hr_own[hr_depth];                           \
        }                                                                                          \
        hr_sort_by_keys((array).items, hr_count, sizeof *(array).items, hr_keys, hr_levels);       \
    } while (0)

typedef void hr_sort_add(void *sum, const void *item);

/* Sorts, and adds items of equal keys into the first of them. Returns how many are left. */
size_t hr_sort_sum(void *items, size_t count, size_t item_bytes, hr_sort_key *key, int levels,
                   hr_sort_add *add);

#define HR_SORT_SUM(array, key, levels, add)                                                       \
    ((array).count =                                                                               \
         hr_sort_sum((array).items, (array).count, sizeof *(array).items, key, levels, add))

#endif
