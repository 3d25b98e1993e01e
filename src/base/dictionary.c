#include "base/dictionary.h"

#include <stdlib.h>
#include <string.h>

typedef struct hr_dictionary_entry {
    size_t key, size; /* in keys; a free entry has size 0 */
    uint32_t hash, value;
} entry;

static uint32_t hash_of(const char *key, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = 0;
        memcpy(&word, key + i, size - i < 8 ? size - i : 8);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
    }
    return (uint32_t)(hash >> 32);
}

static void grow(hr_dictionary *self)
{
    size_t capacity = self->capacity ? 2 * self->capacity : 256;
    entry *entries = hr_allocate(capacity, sizeof *entries);
    for (size_t i = 0; i < self->capacity; i++) {
        if (!self->entries[i].size)
            continue;
        size_t at = self->entries[i].hash & (capacity - 1);
        while (entries[at].size)
            at = (at + 1) & (capacity - 1);
        entries[at] = self->entries[i];
    }
    free(self->entries);
    self->entries = entries;
    self->capacity = capacity;
}

uint32_t *hr_dictionary_at(hr_dictionary *dictionary, const void *key, size_t size)
{
    if (2 * dictionary->count >= dictionary->capacity)
        grow(dictionary);
    uint32_t hash = hash_of(key, size);
    size_t mask = dictionary->capacity - 1, at = hash & mask;
    for (; dictionary->entries[at].size; at = (at + 1) & mask) {
        entry *found = &dictionary->entries[at];
        if (found->hash == hash && found->size == size &&
            memcmp(dictionary->keys.items + found->key, key, size) == 0)
            return &found->value;
    }
    dictionary->entries[at] = (entry){dictionary->keys.count, size, hash, HR_DICTIONARY_NEW};
    dictionary->count++;
    HR_APPEND(dictionary->keys, key, size);
    return &dictionary->entries[at].value;
}

uint32_t hr_dictionary_index(hr_dictionary *dictionary, const void *key, size_t size, size_t next)
{
    uint32_t *value = hr_dictionary_at(dictionary, key, size);
    if (*value == HR_DICTIONARY_NEW)
        *value = (uint32_t)next;
    return *value;
}

void hr_dictionary_free(hr_dictionary *dictionary)
{
    free(dictionary->entries);
    free(dictionary->keys.items);
    *dictionary = (hr_dictionary){0};
}
