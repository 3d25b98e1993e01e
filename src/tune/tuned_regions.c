#include "tune/tuned_regions.h"

#include "base/sort.h"

#include <stdlib.h>

void hr_tuned_regions_add(hr_tuned_regions *all, const hr_tuned_region *regions,
                          const uint32_t *modules, size_t count)
{
    if (count)
        all->processes++;
    for (size_t i = 0; i < count; i++)
        HR_PUSH(all->rows, (hr_tuned_row){.module = modules[i],
                                          .leader = regions[i],
                                          .processes = 1,
                                          .agreeing = 1,
                                          .calls = (double)regions[i].calls,
                                          .time_s = regions[i].time_s,
                                          .saved_s = regions[i].saved_s});
}

void hr_tuned_regions_merge(hr_tuned_regions *all)
{
    HR_SORT_BY(row, all->rows, row->module, row->leader.address, hr_sort_falling(row->saved_s));
    size_t count = 0;
    HR_EACH (row, all->rows) {
        hr_tuned_row *last = count ? &all->rows.items[count - 1] : NULL;
        if (!last || last->module != row->module || last->leader.address != row->leader.address) {
            all->rows.items[count++] = *row;
            continue;
        }
        last->processes++;
        if (row->leader.chosen.threads == last->leader.chosen.threads &&
            row->leader.chosen.schedule == last->leader.chosen.schedule)
            last->agreeing++;
        last->calls += row->calls;
        last->time_s += row->time_s;
        last->saved_s += row->saved_s;
        if (row->leader.threads_held == HR_HELD_ASKED_LATE)
            last->leader.threads_held = HR_HELD_ASKED_LATE;
    }
    all->rows.count = count;
    HR_SORT_BY(row, all->rows, hr_sort_falling(row->time_s + row->saved_s));
}

double hr_tuned_regions_saved_s(const hr_tuned_regions *all)
{
    double saved_s = 0;
    HR_EACH (row, all->rows)
        saved_s += row->saved_s / all->processes;
    return saved_s;
}

char *hr_schedule_text(hr_region_setting setting)
{
    static const char *const names[HR_SCHEDULE_KINDS] = {"other", "static", "dynamic", "guided",
                                                         "auto"};
    const char *name = names[setting.schedule < HR_SCHEDULE_KINDS ? setting.schedule : 0];
    return setting.chunk && setting.schedule != HR_SCHEDULE_AUTO
               ? hr_string_format("%s,%u", name, setting.chunk)
               : hr_string_copy(name);
}

void hr_tuned_regions_free(hr_tuned_regions *all)
{
    hr_recording_free(&all->recording);
    free(all->rows.items);
    *all = (hr_tuned_regions){0};
}
