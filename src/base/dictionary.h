/* A map from byte strings to numbers. A zeroed one is empty. */
#ifndef HR_BASE_DICTIONARY_H
#define HR_BASE_DICTIONARY_H

#include "base/array.h"

#include <stdint.h>

#define HR_DICTIONARY_NEW UINT32_MAX

typedef struct {
    struct hr_dictionary_entry *entries;
    size_t count, capacity;
    HR_ARRAY(char) keys;
} hr_dictionary;

/* Where the value of a key of one byte or more is kept, until the next call. A key that is not
 * there is added with the value HR_DICTIONARY_NEW. */
uint32_t *hr_dictionary_at(hr_dictionary *dictionary, const void *key, size_t size);

/* The value of a key, which becomes `next` if the key is new. To index an array, pass its count,
 * and append the item when that comes back. */
uint32_t hr_dictionary_index(hr_dictionary *dictionary, const void *key, size_t size, size_t next);

void hr_dictionary_free(hr_dictionary *dictionary);

#endif
