#include "wrap/mpi/abi/recorder.h"

#include <pthread.h>
#include <stdlib.h>

bool hr_handles_shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void hr_handles_lock_take(void)
{
    pthread_mutex_lock(&lock);
}

void hr_handles_lock_release(void)
{
    pthread_mutex_unlock(&lock);
}

static size_t home(const hr_handles *map, uintptr_t key)
{
    return (key * 0x9e3779b97f4a7c15 >> 32) & map->mask;
}

static size_t slot_find(const hr_handles *map, uintptr_t key)
{
    size_t i = home(map, key);
    while (map->slots[i].value && map->slots[i].key != key)
        i = (i + 1) & map->mask;
    return i;
}

void *hr_handles_get(const hr_handles *map, uintptr_t key)
{
    return map->slots ? map->slots[slot_find(map, key)].value : NULL;
}

static bool slots_double(hr_handles *map)
{
    enum { FIRST_SLOTS = 256 };
    size_t old_count = map->slots ? map->mask + 1 : 0;
    size_t count = old_count ? 2 * old_count : FIRST_SLOTS;
    hr_handles larger = {calloc(count, sizeof *map->slots), count - 1, map->count};
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < old_count; i++)
        if (map->slots[i].value)
            larger.slots[slot_find(&larger, map->slots[i].key)] = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

/* Moves back the keys that would no longer be found past the gap. */
static void gap_close(hr_handles *map, size_t gap)
{
    for (size_t i = (gap + 1) & map->mask; map->slots[i].value; i = (i + 1) & map->mask) {
        if (((i - home(map, map->slots[i].key)) & map->mask) >= ((i - gap) & map->mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap].value = NULL;
}

void hr_handles_set(hr_handles *map, uintptr_t key, void *value)
{
    if ((!map->slots || (value && 4 * map->count >= map->mask)) && !slots_double(map))
        return;
    size_t i = slot_find(map, key);
    map->count += (size_t)(value != NULL) - (map->slots[i].value != NULL);
    if (value)
        map->slots[i] = (hr_handle_slot){key, value};
    else if (map->slots[i].value)
        gap_close(map, i);
}
