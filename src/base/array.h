/* Growable arrays of any type. A zeroed array is empty; free(array.items) releases it. */
#ifndef HR_BASE_ARRAY_H
#define HR_BASE_ARRAY_H

#include "base/memory.h"

#define HR_LENGTH(fixed_array) (sizeof(fixed_array) / sizeof(fixed_array)[0])

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types and declarators
#define HR_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` further items. Pointers into the array go stale. */
#define HR_RESERVE(array, more)                                                                    \
    (!(array).items || (array).count + (more) > (array).capacity                                   \
         ? (void)((array).capacity = 2 * (array).count + (more) + 8,                               \
                  (array).items =                                                                  \
                      hr_reallocate((array).items, (array).capacity, sizeof *(array).items))       \
         : (void)0)

/* Appends a value, which must not read the array's count. */
#define HR_PUSH(array, ...) (HR_RESERVE(array, 1), (array).items[(array).count++] = (__VA_ARGS__))

/* Appends `more` items, one at least, from outside the array. */
#define HR_APPEND(array, source, more)                                                             \
    (HR_RESERVE(array, more),                                                                      \
     __builtin_memcpy((array).items + (array).count, source, (more) * sizeof *(array).items),      \
     (void)((array).count += (more)))

/* Loops with `item` pointing at each item in turn. */
#define HR_EACH(item, array)                                                                       \
    for (__typeof__(*(array).items) *item = (array).items;                                         \
         item && item < (array).items + (array).count; item++)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

/* Adds each of `parts` to its sum. */
static inline void hr_values_add(double *sums, const double *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += parts[i];
}

#endif
