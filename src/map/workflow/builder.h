/* What the steps of hr_workflow_problem() share. */
#ifndef HR_MAP_WORKFLOW_BUILDER_H
#define HR_MAP_WORKFLOW_BUILDER_H

#include "map/workflow/workflow.h"

typedef struct {
    const hr_workflow *workflow;
    hr_map_problem *problem;
    hr_error *error;
    const hr_workflow_entry *machines, *tasks;
    uint32_t machine_count, task_count;
    uint32_t *index[HR_ENTRY_KINDS]; /* by word: the entry of that name, plus 1 */
    uint32_t *first_lane;            /* by machine, and one more */
    bool *is_linked;                 /* [machine * machine_count + machine] */
    HR_ARRAY(hr_map_dependency) dependencies;
} builder;

#define FAIL(self, line, ...) hr_workflow_fail((self)->workflow, line, (self)->error, __VA_ARGS__)

static inline const char *machine_name(const builder *self, uint32_t machine)
{
    return hr_workflow_name(self->workflow, HR_ENTRY_MACHINE, machine);
}

static inline const char *task_name(const builder *self, uint32_t task)
{
    return hr_workflow_label(self->workflow, task);
}

static inline bool name_find(builder *self, hr_entry_kind kind, const hr_workflow_entry *owner,
                             hr_workflow_key key, const hr_workflow_term *term, uint32_t *found)
{
    *found = self->index[kind][term->word] - 1;
    if (*found != HR_MAP_NONE)
        return true;
    const char *name = hr_workflow_text(self->workflow, owner, HR_KEY_NAME);
    return FAIL(self, term->line, "no %s is called \"%s\" (in %s of %s%s)",
                hr_entry_kind_names[kind], self->workflow->words.items[term->word],
                hr_workflow_keys[key].name, name ? "task " : "a link", name ? name : "");
}

bool hr_workflow_links_make(builder *self);

/* Only data needs a link, and only between machines that the two tasks could be on. */
bool hr_workflow_links_check(builder *self);

#endif
