#include "base/table.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static hr_table_key *key_at(const hr_table *table, size_t entry_bytes, size_t index)
{
    return (hr_table_key *)(table->entries + index * entry_bytes);
}

void hr_table_grow(hr_table *table, size_t entry_bytes)
{
    hr_table larger = {.capacity = table->capacity ? 2 * table->capacity : 8,
                       .count = table->count};
    larger.entries = hr_allocate(larger.capacity, entry_bytes);
    for (size_t i = 0; i < table->capacity; i++) {
        const hr_table_key *key = key_at(table, entry_bytes, i);
        if (!key->used)
            continue;
        size_t place = hr_table_home(&larger, key->a, key->b);
        while (key_at(&larger, entry_bytes, place)->used)
            place = (place + 1) & (larger.capacity - 1);
        memcpy(key_at(&larger, entry_bytes, place), key, entry_bytes);
    }
    free(table->entries);
    *table = larger;
}

/* Later entries of the same run close the gap, so that no tombstones pile up. */
void hr_table_remove(hr_table *table, size_t entry_bytes, void *entry)
{
    size_t mask = table->capacity - 1;
    size_t gap = (uint32_t)((size_t)((uint8_t *)entry - table->entries) / entry_bytes);
    for (size_t i = (gap + 1) & mask; key_at(table, entry_bytes, i)->used; i = (i + 1) & mask) {
        const hr_table_key *key = key_at(table, entry_bytes, i);
        if (((i - hr_table_home(table, key->a, key->b)) & mask) >= ((i - gap) & mask)) {
            memcpy(key_at(table, entry_bytes, gap), key, entry_bytes);
            gap = i;
        }
    }
    memset(key_at(table, entry_bytes, gap), 0, entry_bytes);
    table->count--;
}
