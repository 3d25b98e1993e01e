/* What the file of machines says about the tasks of another file. */
#include "map/workflow/workflow.h"

#include <stdlib.h>

static const hr_workflow_key time_keys[] = {HR_KEY_TIME, HR_KEY_FLOPS, HR_KEY_SOURCE,
                                            HR_KEY_RECORDING};

bool hr_workflow_has_cost(const hr_workflow_entry *task)
{
    for (size_t i = 0; i < HR_LENGTH(time_keys); i++)
        if (task->values[time_keys[i]].count)
            return true;
    return false;
}

/* The ways to give a time exclude each other, so they are taken or left together. */
static void task_amend(hr_workflow_entry *task, const hr_workflow_entry *amendment, bool replaces)
{
    hr_workflow_entry given = *amendment;
    bool takes_cost = hr_workflow_has_cost(&given) && (replaces || !hr_workflow_has_cost(task));
    for (size_t i = 0; i < HR_LENGTH(time_keys); i++)
        (takes_cost ? task : &given)->values[time_keys[i]].count = 0;
    for (int key = HR_KEY_NAME + 1; key < HR_WORKFLOW_KEYS; key++)
        if (given.values[key].count && (replaces || !task->values[key].count))
            task->values[key] = given.values[key];
}

static bool amendments_index(const hr_workflow *workflow, size_t first, uint32_t *by_word,
                             hr_error *error)
{
    for (size_t i = first; i < workflow->entries[HR_ENTRY_TASK].count; i++) {
        const hr_workflow_entry *entry = &workflow->entries[HR_ENTRY_TASK].items[i];
        hr_workflow_value name = hr_workflow_terms(workflow, entry, HR_KEY_NAME);
        if (!name.count)
            return hr_workflow_fail(workflow, entry->line, error, "this task has no \"name\"");
        if (entry->values[HR_KEY_AFTER].count)
            return hr_workflow_fail(workflow, entry->line, error,
                                    "\"after\" belongs in the file of tasks");
        if (by_word[name.items->word])
            return hr_workflow_fail(workflow, entry->line, error,
                                    "a second task is called \"%s\"; join the two",
                                    workflow->words.items[name.items->word]);
        by_word[name.items->word] = (uint32_t)i;
    }
    return true;
}

bool hr_workflow_amend(hr_workflow *workflow, size_t first, hr_error *error)
{
    static const hr_workflow_key widest_first[] = {HR_KEY_KIND, HR_KEY_LABEL, HR_KEY_NAME};
    uint32_t any = hr_workflow_word(workflow, "*", 1);
    hr_workflow_entry *tasks = workflow->entries[HR_ENTRY_TASK].items;
    size_t count = workflow->entries[HR_ENTRY_TASK].count;
    uint32_t *by_word = hr_allocate(workflow->words.count, sizeof *by_word);
    bool *is_used = hr_allocate(count, sizeof *is_used);
    bool ok = amendments_index(workflow, first, by_word, error);
    for (size_t task = 0; ok && task < first; task++) {
        const hr_workflow_entry stated = tasks[task];
        for (size_t i = 0; i < HR_LENGTH(widest_first); i++) {
            hr_workflow_value name = hr_workflow_terms(workflow, &stated, widest_first[i]);
            uint32_t found = name.count ? by_word[name.items->word] : 0;
            is_used[found] = true;
            if (found)
                task_amend(&tasks[task], &tasks[found], true);
        }
        if (by_word[any])
            task_amend(&tasks[task], &tasks[by_word[any]], false);
    }
    for (size_t i = first; ok && i < count; i++)
        if (!is_used[i] && i != by_word[any])
            ok = hr_workflow_fail(
                workflow, tasks[i].line, error, "no task of %s has the name, label or kind \"%s\"",
                workflow->path, hr_workflow_text(workflow, &tasks[i], HR_KEY_NAME));
    workflow->entries[HR_ENTRY_TASK].count = first;
    free(by_word);
    free(is_used);
    return ok;
}
