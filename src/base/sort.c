#include "base/sort.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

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

/* Moves item order[i] to place i. Through a copy, misses to memory overlap; along the cycles of the
 * permutation, each would wait for the last. */
static void permute(char *items, size_t count, size_t item_bytes, const uint32_t *order)
{
    size_t first = 0;
    while (first < count && order[first] == first)
        first++;
    if (first == count)
        return;
    char *sorted = hr_reallocate(NULL, count - first, item_bytes);
    for (size_t i = first; i < count; i++)
        memcpy(sorted + (i - first) * item_bytes, items + order[i] * item_bytes, item_bytes);
    memcpy(items + first * item_bytes, sorted, (count - first) * item_bytes);
    free(sorted);
}

/* Returns `order`, stably sorted by the keys of its items. NULL stands for 0, 1, 2 and so on. */
static uint32_t *order_sort(uint32_t *order, const uint64_t *keys, size_t count)
{
    if (!order) {
        order = hr_allocate(count, sizeof *order);
        for (uint32_t i = 0; i < count; i++)
            order[i] = i;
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

void hr_sort_by_keys(void *items, size_t count, size_t item_bytes, uint64_t *keys, size_t levels)
{
    uint32_t *order = NULL;
    do {
        levels--;
        order = order_sort(order, keys + levels * count, count);
    } while (levels > 0);
    free(keys);
    permute(items, count, item_bytes, order);
    free(order);
}

void hr_sort(void *items, size_t count, size_t item_bytes, hr_sort_key *key, int levels)
{
    uint64_t *keys = hr_allocate(count, sizeof *keys);
    uint32_t *order = NULL;
    do {
        levels--;
        for (size_t i = 0; i < count; i++)
            keys[i] = key((char *)items + i * item_bytes, levels);
        order = order_sort(order, keys, count);
    } while (levels > 0);
    free(keys);
    permute(items, count, item_bytes, order);
    free(order);
}

size_t hr_sort_sum(void *items, size_t count, size_t item_bytes, hr_sort_key *key, int levels,
                   hr_sort_add *add)
{
    if (!count)
        return 0;
    hr_sort(items, count, item_bytes, key, levels);
    char *first = items, *last = first;
    for (char *item = first + item_bytes; item < first + count * item_bytes; item += item_bytes) {
        int level = levels;
        while (level > 0 && key(last, level - 1) == key(item, level - 1))
            level--;
        if (level == 0)
            add(last, item);
        else
            memmove(last += item_bytes, item, item_bytes);
    }
    return (size_t)(last - first) / item_bytes + 1;
}
