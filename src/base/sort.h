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

/* The same by one key an item. It frees the keys. */
void hr_sort_by_keys(void *items, size_t count, size_t item_bytes, uint64_t *keys);

/* Sorts an HR_ARRAY by `key`, an expression in the pointer `item`. */
#define HR_SORT_BY(item, array, key)                                                               \
    do {                                                                                           \
        uint64_t *hr_keys = hr_allocate((array).count, sizeof *hr_keys);                           \
        HR_EACH (item, array)                                                                      \
            hr_keys[(item) - (array).items] = (key);                                               \
        hr_sort_by_keys((array).items, (array).count, sizeof *(array).items, hr_keys);             \
    } while (0)

typedef void hr_sort_add(void *sum, const void *item);

/* Sorts, and adds items of equal keys into the first of them. Returns how many are left. */
size_t hr_sort_sum(void *items, size_t count, size_t item_bytes, hr_sort_key *key, int levels,
                   hr_sort_add *add);

#define HR_SORT_SUM(array, key, levels, add)                                                       \
    ((array).count =                                                                               \
         hr_sort_sum((array).items, (array).count, sizeof *(array).items, key, levels, add))

#endif
