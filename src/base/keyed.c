#include "base/keyed.h"

#include <stdlib.h>

void hr_keyed_sort(hr_keyed_array *array)
{
    enum { BITS = 8, DIGITS = 1 << BITS };
    uint64_t varying = 0;
    HR_EACH (pair, *array)
        varying |= pair->key ^ array->items[0].key;
    if (!varying)
        return;
    hr_keyed *spare = hr_reallocate(NULL, array->count, sizeof *spare);
    for (unsigned shift = 0; shift < 64 && varying >> shift; shift += BITS) {
        size_t starts[DIGITS + 1] = {0};
        HR_EACH (pair, *array)
            starts[(pair->key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        HR_EACH (pair, *array)
            spare[starts[(pair->key >> shift) % DIGITS]++] = *pair;
        hr_keyed *sorted = spare;
        spare = array->items;
        array->items = sorted;
    }
    array->capacity = array->count;
    free(spare);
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
