#include "recording/merge/calls.h"

#include "base/dictionary.h"
#include "base/sort.h"

#include <stdlib.h>

static uint32_t hits_sum(uint32_t a, uint32_t b)
{
    return a + b < a ? UINT32_MAX : a + b;
}

static void paths_merge(hr_recording *recording)
{
    hr_dictionary known = {0};
    uint32_t *moved_to = hr_allocate(recording->paths.count, sizeof *moved_to), kept = 0;
    for (size_t i = 0; i < recording->paths.count; i++) {
        hr_path_node node = recording->paths.items[i];
        node.parent = node.parent == HR_NO_PATH ? HR_NO_PATH : moved_to[node.parent];
        const uint64_t key[] = {(uint64_t)node.parent << 32 | node.module, node.address, node.kind};
        uint32_t *index = hr_dictionary_at(&known, key, sizeof key);
        if (*index == HR_DICTIONARY_NEW) {
            recording->paths.items[ *index = kept++] = node;
        } else {
            hr_path_node *sum = &recording->paths.items[*index];
            sum->hits = hits_sum(sum->hits, node.hits);
            sum->time_ns += node.time_ns;
            sum->page_faults += node.page_faults;
        }
        moved_to[i] = *index;
    }
    recording->paths.count = kept;
    free(moved_to);
    hr_dictionary_free(&known);
}

enum { KEY_LEVELS = 4 };

static uint64_t epoch_key(const void *item, int level)
{
    const hr_epoch_time *time = item;
    return (uint64_t[]){time->epoch, time->module, time->address, time->kind}[level];
}

static uint64_t target_key(const void *item, int level)
{
    const hr_target *target = item;
    return (uint64_t[]){target->module, target->from_end, target->to_module, target->to}[level];
}

static void epoch_add(void *sum, const void *item)
{
    hr_epoch_time *total = sum;
    const hr_epoch_time *time = item;
    total->hits = hits_sum(total->hits, time->hits);
    total->time_ns += time->time_ns;
}

static void target_add(void *sum, const void *item)
{
    ((hr_target *)sum)->count += ((const hr_target *)item)->count;
}

void hr_recording_merge_calls(hr_recording *recording)
{
    paths_merge(recording);
    HR_SORT_SUM(recording->epochs, epoch_key, KEY_LEVELS, epoch_add);
    HR_SORT_SUM(recording->targets, target_key, KEY_LEVELS, target_add);
}
