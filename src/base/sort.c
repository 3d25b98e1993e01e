#include "base/sort.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* Up to this many items, inserting each takes less than clearing and summing the digits. */
enum { FEW_ITEMS = 64 };

static void insertion_sort(uint32_t *order, const uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t item = order[i];
        size_t place = i;
        for (; place && keys[order[place - 1]] > keys[item]; place--)
            order[place] = order[place - 1];
        order[place] = item;
    }
}

static void digit_pass(const uint32_t *from, uint32_t *to, const uint64_t *keys, size_t count,
                       int shift)
{
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(keys[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(keys[from[i]] >> shift) % DIGITS]++] = from[i];
}

/* Through a copy, misses to memory overlap; along the cycles of the
 * permutation, each would wait for the last. */
void hr_sort_permute(void *items, size_t count, size_t item_bytes, const uint32_t *order)
{
    size_t first = 0;
    while (first < count && order[first] == first)
        first++;
    if (first == count)
        return;
    char *sorted = hr_reallocate(NULL, count - first, item_bytes);
    for (size_t i = first; i < count; i++)
        memcpy(sorted + (i - first) * item_bytes, (char *)items + order[i] * item_bytes,
               item_bytes);
    memcpy((char *)items + first * item_bytes, sorted, (count - first) * item_bytes);
    free(sorted);
}

uint32_t *hr_sort_order(uint32_t *order, const uint64_t *keys, size_t count)
{
    if (!order) {
        order = hr_allocate(count, sizeof *order);
        for (uint32_t i = 0; i < count; i++)
            order[i] = i;
    }
    if (count <= FEW_ITEMS) {
        insertion_sort(order, keys, count);
        return order;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= keys[i] ^ keys[0];
    uint32_t *spare = hr_reallocate(NULL, count, sizeof *spare);
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGITS == 0)
            continue;
        digit_pass(order, spare, keys, count, shift);
        uint32_t *sorted = spare;
        spare = order;
        order = sorted;
    }
    free(spare);
    return order;
}
