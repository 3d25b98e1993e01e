#include "runtime/x86_64/traffic/recency.h"

/* Every processor that has `xsave`, which the runtime needs, has `popcnt`. */
__attribute__((target("popcnt"))) static uint32_t latest_after(const hr_recency *recency,
                                                               uint32_t stamp)
{
    uint32_t word = stamp / 64, group = stamp / HR_STAMPS_A_GROUP;
    uint32_t count = (uint32_t)__builtin_popcountll(recency->is_latest[word] >> stamp % 64) - 1;
    while (++word < (group + 1) * (HR_STAMPS_A_GROUP / 64))
        count += (uint32_t)__builtin_popcountll(recency->is_latest[word]);
    while (++group <= recency->stamp / HR_STAMPS_A_GROUP)
        count += recency->latest_in_group[group];
    return count;
}

static void stamp_flip(hr_recency *recency, uint32_t stamp, int change)
{
    recency->is_latest[stamp / 64] ^= UINT64_C(1) << stamp % 64;
    recency->latest_in_group[stamp / HR_STAMPS_A_GROUP] += (uint16_t)change;
}

uint32_t hr_recency_use(hr_recency *recency, uint64_t page)
{
    /* Runs of neighbouring pages share a page of the table, which keeps it small for small data. */
    uint32_t name = (uint32_t)(page ^ page >> 32), distance = HR_UNSEEN;
    uint32_t at = (name / 64 * 0x9e3779b1U >> 16) + name % 64;
    struct hr_stamped_line *slot;
    while ((slot = &recency->slots[at % HR_HISTORY_SLOTS])->stamp && slot->page != name)
        at += 67;
    if (slot->stamp) {
        distance = latest_after(recency, slot->stamp);
        stamp_flip(recency, slot->stamp, -1);
    } else {
        recency->lines++;
    }
    *slot = (struct hr_stamped_line){name, ++recency->stamp};
    stamp_flip(recency, slot->stamp, 1);
    return distance;
}
