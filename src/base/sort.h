#ifndef HR_BASE_SORT_H
#define HR_BASE_SORT_H

#include "base/array.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* For comparison functions: -1, 0 or 1 as `a` is below, equal to or above `b`. */
#define HR_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types and declarators
/* qsort() of an HR_ARRAY, which may be empty. */
#define HR_QSORT(array, compare)                                                                   \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

/* Keys that put numbers in rising and in falling order. NAN, the unknown, comes last in both. */
static inline uint64_t hr_sort_rising(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (value != value)
        return UINT64_MAX;
    return value < 0 ? ~bits : bits | 1ULL << 63;
}

static inline uint64_t hr_sort_falling(double value)
{
    return hr_sort_rising(-value);
}

/* Returns `order`, stably sorted by the keys of its items. NULL stands for 0, 1, 2 and so on. */
uint32_t *hr_sort_order(uint32_t *order, const uint64_t *keys, size_t count);
/* Moves item order[i] to place i. */
void hr_sort_permute(void *items, size_t count, size_t item_bytes, const uint32_t *order);

/* A stable sort into rising order. The keys are unsigned expressions in the pointer `item`,
 * and the first decides first:  HR_SORT_BY(edge, edges, edge->module, edge->address); */
#define HR_SORT_BY(item, array, ...) HR_SORT_ITEMS(item, (array).items, (array).count, __VA_ARGS__)

#define HR_SORT_ITEMS(item, items, count, ...)                                                     \
    do {                                                                                           \
        __typeof__(*(items)) *item;                                                                \
        uint64_t *hr_keys = hr_allocate(count, sizeof *hr_keys);                                   \
        uint32_t *hr_order = NULL;                                                                 \
        for (size_t hr_nth = sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t); hr_nth--;) {    \
            for (size_t hr_i = 0; hr_i < (count); hr_i++) {                                        \
                item = &(items)[hr_i];                                                             \
                hr_keys[hr_i] = (uint64_t[]){__VA_ARGS__}[hr_nth];                                 \
            }                                                                                      \
            hr_order = hr_sort_order(hr_order, hr_keys, count);                                    \
        }                                                                                          \
        free(hr_keys);                                                                             \
        hr_sort_permute(items, count, sizeof *(items), hr_order);                                  \
        free(hr_order);                                                                            \
    } while (0)

/* Sorts by up to four keys, and has add(first, item) join each item to the first of its keys. */
#define HR_SORT_SUM(item, array, add, ...)                                                         \
    do {                                                                                           \
        HR_SORT_BY(item, array, __VA_ARGS__);                                                      \
        size_t hr_kept = 0;                                                                        \
        uint64_t hr_before[4];                                                                     \
        HR_EACH (item, array) {                                                                    \
            const uint64_t hr_own[4] = {__VA_ARGS__};                                              \
            if (hr_kept && memcmp(hr_own, hr_before, sizeof hr_own) == 0)                          \
                add(&(array).items[hr_kept - 1], item);                                            \
            else                                                                                   \
                (array).items[hr_kept++] = *item;                                                  \
            memcpy(hr_before, hr_own, sizeof hr_own);                                              \
        }                                                                                          \
        (array).count = hr_kept;                                                                   \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

#endif
