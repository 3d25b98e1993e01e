#include "map/workflow/builder.h"

#include <math.h>
#include <stdlib.h>

static void machines_link(builder *self, uint32_t a, uint32_t b, hr_map_link link)
{
    self->is_linked[(size_t)a * self->machine_count + b] = true;
    for (size_t from = self->first_lane[a]; a != b && from < self->first_lane[a + 1]; from++)
        for (size_t to = self->first_lane[b]; to < self->first_lane[b + 1]; to++)
            self->problem->links[from * self->problem->lanes + to] = link;
}

static bool link_add(builder *self, const hr_workflow_entry *entry, uint32_t *ends)
{
    double bytes_per_s = hr_workflow_number(self->workflow, entry, HR_KEY_BANDWIDTH, 0);
    if (bytes_per_s < 1e-9)
        return FAIL(self, entry->line, "a link needs bytes_per_s, above 0");
    hr_workflow_value between = hr_workflow_terms(self->workflow, entry, HR_KEY_BETWEEN);
    if (between.count == 1 || between.count > self->machine_count + 1)
        return FAIL(self, entry->line, "\"between\" must name two machines or more, each once");
    size_t count = between.count ? between.count : self->machine_count;
    for (uint32_t i = 0; i < count; i++) {
        ends[i] = i;
        if (between.count &&
            !name_find(self, HR_ENTRY_MACHINE, entry, HR_KEY_BETWEEN, &between.items[i], &ends[i]))
            return false;
    }
    hr_map_link link = {hr_workflow_number(self->workflow, entry, HR_KEY_LATENCY, 0),
                        1 / bytes_per_s};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            machines_link(self, ends[i], ends[j], link);
    return true;
}

/* The link that names no machine goes first, so that the others override it. */
bool hr_workflow_links_make(builder *self)
{
    self->is_linked = hr_allocate((size_t)self->machine_count * self->machine_count, sizeof(bool));
    uint32_t *ends = hr_allocate(self->machine_count + 1, sizeof *ends), general = 0;
    bool ok = true;
    HR_EACH (entry, self->workflow->entries[HR_ENTRY_LINK])
        if (ok && !entry->values[HR_KEY_BETWEEN].count)
            ok = general++ ? FAIL(self, entry->line, "only one link may leave out \"between\"")
                           : link_add(self, entry, ends);
    HR_EACH (entry, self->workflow->entries[HR_ENTRY_LINK])
        ok = ok && (!entry->values[HR_KEY_BETWEEN].count || link_add(self, entry, ends));
    free(ends);
    return ok;
}

static bool can_run(const builder *self, uint32_t task, uint32_t machine)
{
    return hr_map_times(self->problem, task)[self->first_lane[machine]] < INFINITY;
}

bool hr_workflow_links_check(builder *self)
{
    uint32_t count = self->machine_count;
    for (uint32_t a = 0; a < count; a++) {
        hr_map_tasks unlinked = {0};
        for (uint32_t b = 0; b < count; b++)
            if (a != b && !self->is_linked[(size_t)a * count + b])
                HR_PUSH(unlinked, b);
        bool ok = true;
        for (size_t i = 0; ok && unlinked.count && i < self->dependencies.count; i++) {
            hr_map_dependency edge = self->dependencies.items[i];
            if (edge.bytes == 0 || !can_run(self, edge.from, a))
                continue;
            HR_EACH (b, unlinked)
                if (ok && can_run(self, edge.to, *b))
                    ok =
                        FAIL(self, self->tasks[edge.to].line,
                             "there is no link between \"%s\" and \"%s\", and the data from task "
                             "\"%s\" to \"%s\" may have to go that way; add one, or a link with no "
                             "\"between\" for all other pairs",
                             machine_name(self, a), machine_name(self, *b),
                             task_name(self, edge.from), task_name(self, edge.to));
        }
        free(unlinked.items);
        if (!ok)
            return false;
    }
    return true;
}
