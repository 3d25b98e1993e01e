#include "base/keyed.h"

#include "base/bisect.h"
#include "base/sort.h"

void hr_keyed_sort(hr_keyed_array *array)
{
    HR_SORT_BY(pair, *array, pair->key);
}

size_t hr_keyed_rank(const hr_keyed_array *array, uint64_t key)
{
    return HR_BISECT(i, array->count, array->items[i].key <= key);
}
