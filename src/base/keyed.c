#include "base/keyed.h"

#include "base/sort.h"

static uint64_t key_of(const void *pair, int level)
{
    (void)level;
    return ((const hr_keyed *)pair)->key;
}

void hr_keyed_sort(hr_keyed_array *array)
{
    HR_SORT(*array, key_of, 1);
}

size_t hr_keyed_rank(const hr_keyed_array *array, uint64_t key)
{
    size_t low = 0, high = array->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (array->items[middle].key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
