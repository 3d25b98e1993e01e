/* From names and constraints to a table of times. */
#include "base/string_list.h"
#include "base/words.h"
#include "map/workflow/builder.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LANES = 4096, MOST_CELLS = 64000000, MOST_LISTED = 8 };

static bool names_index(builder *self, hr_entry_kind kind)
{
    const hr_workflow *workflow = self->workflow;
    const char *noun = hr_entry_kind_names[kind];
    uint32_t *index = self->index[kind] = hr_allocate(workflow->words.count, sizeof *index);
    uint32_t count = 0;
    HR_EACH (entry, workflow->entries[kind]) {
        hr_workflow_value name = hr_workflow_terms(workflow, entry, HR_KEY_NAME);
        if (!name.count)
            return FAIL(self, entry->line, "this %s has no \"name\"", noun);
        if (index[name.items->word])
            return FAIL(self, entry->line, "a second %s is called \"%s\"; rename one", noun,
                        workflow->words.items[name.items->word]);
        index[name.items->word] = ++count;
    }
    return true;
}

static bool machines_require(builder *self)
{
    return self->machine_count ||
           FAIL(self, 0,
                "there are no machines; give --machines FILE, with a file like {\"machines\": "
                "[{\"name\": \"a\", \"slots\": 4}, \"b\"], \"links\": [{\"bytes_per_s\": 1e9}]}");
}

/* The word by which the file of machines gives a time to the task and its like. */
static uint32_t group_of(const builder *self, const hr_workflow_entry *task)
{
    hr_workflow_key key = task->values[HR_KEY_KIND].count ? HR_KEY_KIND : HR_KEY_NAME;
    return self->workflow->terms.items[task->values[key].first].word;
}

static bool times_require(builder *self)
{
    uint32_t first = 0, others = 0, listed = 0;
    while (first < self->task_count && hr_workflow_has_cost(&self->tasks[first]))
        first++;
    if (first == self->task_count)
        return true;
    char *const *words = self->workflow->words.items, *text = hr_string_copy("");
    bool *is_listed = hr_allocate(self->workflow->words.count, sizeof *is_listed);
    for (uint32_t task = first + 1; task < self->task_count; task++) {
        uint32_t group = group_of(self, &self->tasks[task]);
        if (hr_workflow_has_cost(&self->tasks[task]))
            continue;
        others++;
        if (!is_listed[group] && listed++ <= MOST_LISTED)
            hr_string_append(&text, "%s%.70s", listed > 1 ? ", " : "",
                             listed > MOST_LISTED ? "and so on" : words[group]);
        is_listed[group] = true;
    }
    char *more =
        others ? hr_string_format(", like %u more (%s)", others, text) : hr_string_copy("");
    hr_workflow_error_set(self->workflow, self->tasks[first].line, self->error,
                          "task \"%s\" has no time%s; give it time_s, here or in the file of "
                          "--machines, as in \"tasks\": [{\"name\": \"%s\", \"time_s\": 60}]",
                          task_name(self, first), more, words[group_of(self, &self->tasks[first])]);
    free(more);
    free(text);
    free(is_listed);
    return false;
}

static bool lanes_make(builder *self)
{
    self->first_lane = hr_allocate(self->machine_count + 1, sizeof *self->first_lane);
    double all_slots = 0;
    for (uint32_t i = 0; i < self->machine_count; i++) {
        const hr_workflow_entry *machine = &self->machines[i];
        double slots = hr_workflow_number(self->workflow, machine, HR_KEY_SLOTS, 1);
        if (slots < 1 || slots != floor(slots))
            return FAIL(self, machine->line,
                        "slots of machine \"%s\" must be a whole number from 1",
                        machine_name(self, i));
        if (hr_workflow_number(self->workflow, machine, HR_KEY_SPEED, 1) < 1e-9)
            return FAIL(self, machine->line, "speed of machine \"%s\" must be above 0",
                        machine_name(self, i));
        if (hr_workflow_number(self->workflow, machine, HR_KEY_FLOP_RATE, 1) < 1e-9)
            return FAIL(self, machine->line, "flops_per_s of machine \"%s\" must be above 0",
                        machine_name(self, i));
        all_slots += slots;
        if (all_slots > MOST_LANES)
            return FAIL(self, machine->line,
                        "there are over %d machines and slots, which is the limit", MOST_LANES);
        double usable_slots = fmin(slots, fmax(1, self->task_count));
        self->first_lane[i + 1] = self->first_lane[i] + (uint32_t)usable_slots;
    }
    uint32_t lanes = self->first_lane[self->machine_count];
    if ((double)lanes * self->task_count > MOST_CELLS)
        return FAIL(self, 0, "%u tasks times %u machines and slots is over the limit of %d",
                    self->task_count, lanes, MOST_CELLS);
    *self->problem = hr_map_problem_create(self->task_count, lanes);
    for (uint32_t i = 0; i < self->machine_count; i++)
        for (uint32_t lane = self->first_lane[i]; lane < self->first_lane[i + 1]; lane++)
            self->problem->machine[lane] = i;
    return true;
}

static bool terms_have(hr_workflow_value terms, uint32_t word)
{
    HR_EACH (term, terms)
        if (term->word == word)
            return true;
    return false;
}

/* Whether a constraint keeps the task off the machine. If so, appends which to `why`, unless NULL.
 */
static bool is_excluded(const builder *self, const hr_workflow_entry *task,
                        const hr_workflow_entry *machine, char **why)
{
    static const struct {
        hr_workflow_key key;
        hr_word (*word)(double);
        const char *noun;
    } resources[] = {{HR_KEY_CORES, hr_word_count, "cores"},
                     {HR_KEY_MEMORY, hr_word_bytes, "of memory"}};
    const hr_workflow *workflow = self->workflow;
    hr_workflow_value pin = hr_workflow_terms(workflow, task, HR_KEY_PIN);
    if (pin.count &&
        !terms_have(pin, workflow->terms.items[machine->values[HR_KEY_NAME].first].word)) {
        if (why)
            hr_string_append(why, "is not where it is pinned");
        return true;
    }
    HR_EACH (needed, hr_workflow_terms(workflow, task, HR_KEY_SOFTWARE))
        if (!terms_have(hr_workflow_terms(workflow, machine, HR_KEY_SOFTWARE), needed->word)) {
            if (why)
                hr_string_append(why, "lacks the software %s", workflow->words.items[needed->word]);
            return true;
        }
    for (size_t i = 0; i < HR_LENGTH(resources); i++) {
        if (!task->values[resources[i].key].count)
            continue;
        double slots = hr_workflow_number(workflow, machine, HR_KEY_SLOTS, 1);
        double has = hr_workflow_number(workflow, machine, resources[i].key, INFINITY) / slots;
        double needs = hr_workflow_number(workflow, task, resources[i].key, 0);
        if (needs > has) {
            if (why)
                hr_string_append(why, "has %s %s%s and it needs %s", resources[i].word(has).text,
                                 resources[i].noun, slots > 1 ? " a slot" : "",
                                 resources[i].word(needs).text);
            return true;
        }
    }
    return false;
}

static bool unplaceable_refuse(builder *self, uint32_t task)
{
    char *text = hr_string_copy("");
    for (uint32_t i = 0; i < self->machine_count && i < MOST_LISTED; i++) {
        hr_string_append(&text, "%s%s ", i ? "; " : "", machine_name(self, i));
        if (!is_excluded(self, &self->tasks[task], &self->machines[i], &text))
            hr_string_append(&text, "has no time_s for it");
    }
    hr_workflow_error_set(self->workflow, self->tasks[task].line, self->error,
                          "task \"%s\" can run nowhere: %s%s", task_name(self, task), text,
                          self->machine_count > MOST_LISTED ? "; and so on" : "");
    free(text);
    return false;
}

/* Of a task that has no time_s. */
static bool flops_time(builder *self, uint32_t task, double *by_machine_s)
{
    double flops = hr_workflow_number(self->workflow, &self->tasks[task], HR_KEY_FLOPS, 0);
    for (uint32_t i = 0; i < self->machine_count; i++) {
        double rate = hr_workflow_number(self->workflow, &self->machines[i], HR_KEY_FLOP_RATE, 0);
        if (rate > 0)
            by_machine_s[i] = flops / rate;
        else if (!is_excluded(self, &self->tasks[task], &self->machines[i], NULL))
            return FAIL(self, self->machines[i].line,
                        "task \"%s\" has no time, only a size of %g FLOPs; give machine \"%s\" "
                        "its flops_per_s",
                        task_name(self, task), flops, machine_name(self, i));
    }
    return true;
}

static bool times_find(builder *self, uint32_t task, double *by_machine_s)
{
    const hr_workflow *workflow = self->workflow;
    const hr_workflow_entry *entry = &self->tasks[task];
    double plain_s = hr_workflow_number(workflow, entry, HR_KEY_TIME, INFINITY);
    uint32_t machine;
    for (machine = 0; machine < self->machine_count; machine++)
        by_machine_s[machine] =
            plain_s == INFINITY
                ? plain_s
                : plain_s / hr_workflow_number(workflow, &self->machines[machine], HR_KEY_SPEED, 1);
    if (entry->values[HR_KEY_FLOPS].count && !entry->values[HR_KEY_TIME].count &&
        !flops_time(self, task, by_machine_s))
        return false;
    HR_EACH (term, hr_workflow_terms(workflow, entry, HR_KEY_TIME)) {
        if (term->word == HR_MAP_NONE)
            continue;
        if (!name_find(self, HR_ENTRY_MACHINE, entry, HR_KEY_TIME, term, &machine))
            return false;
        if (by_machine_s[machine] < INFINITY)
            return FAIL(self, term->line, "task \"%s\" has two times for machine \"%s\"",
                        task_name(self, task), machine_name(self, machine));
        by_machine_s[machine] = term->number;
    }
    HR_EACH (term, hr_workflow_terms(workflow, entry, HR_KEY_PIN))
        if (!name_find(self, HR_ENTRY_MACHINE, entry, HR_KEY_PIN, term, &machine))
            return false;
    bool can_run = false;
    for (machine = 0; machine < self->machine_count; machine++) {
        if (is_excluded(self, entry, &self->machines[machine], NULL))
            by_machine_s[machine] = INFINITY;
        can_run |= by_machine_s[machine] < INFINITY;
    }
    for (uint32_t lane = 0; lane < self->problem->lanes; lane++)
        hr_map_times(self->problem, task)[lane] = by_machine_s[self->problem->machine[lane]];
    return can_run || unplaceable_refuse(self, task);
}

static bool tasks_make(builder *self)
{
    double *by_machine_s = hr_allocate(self->machine_count, sizeof *by_machine_s);
    bool ok = true;
    for (uint32_t task = 0, from; ok && task < self->task_count; task++) {
        ok = times_find(self, task, by_machine_s);
        HR_EACH (term, hr_workflow_terms(self->workflow, &self->tasks[task], HR_KEY_AFTER))
            if ((ok = ok && name_find(self, HR_ENTRY_TASK, &self->tasks[task], HR_KEY_AFTER, term,
                                      &from)))
                HR_PUSH(self->dependencies, (hr_map_dependency){from, task, term->number});
    }
    free(by_machine_s);
    return ok;
}

static bool graph_make(builder *self)
{
    hr_map_tasks cycle =
        hr_map_problem_connect(self->problem, self->dependencies.items, self->dependencies.count);
    if (!cycle.count)
        return true;
    char *text = hr_string_copy("");
    for (size_t i = 0; i < cycle.count && i < 3 * MOST_LISTED; i++)
        hr_string_append(&text, "%s -> ", task_name(self, cycle.items[i]));
    if (cycle.count > 3 * MOST_LISTED)
        hr_string_append(&text, "(%zu more) -> ", cycle.count - 3 * MOST_LISTED);
    hr_workflow_error_set(self->workflow, self->tasks[cycle.items[0]].line, self->error,
                          "these tasks form a cycle, so none can start: %s%s; remove one of the "
                          "dependencies",
                          text, task_name(self, cycle.items[0]));
    free(text);
    free(cycle.items);
    return false;
}

bool hr_workflow_problem(const hr_workflow *workflow, hr_map_problem *problem, hr_error *error)
{
    *problem = (hr_map_problem){0};
    builder self = {.workflow = workflow,
                    .problem = problem,
                    .error = error,
                    .machines = workflow->entries[HR_ENTRY_MACHINE].items,
                    .tasks = workflow->entries[HR_ENTRY_TASK].items,
                    .machine_count = (uint32_t)workflow->entries[HR_ENTRY_MACHINE].count,
                    .task_count = (uint32_t)workflow->entries[HR_ENTRY_TASK].count};
    bool ok = machines_require(&self) && names_index(&self, HR_ENTRY_MACHINE) &&
              names_index(&self, HR_ENTRY_TASK) && times_require(&self) && lanes_make(&self) &&
              hr_workflow_links_make(&self) && tasks_make(&self) && graph_make(&self) &&
              hr_workflow_links_check(&self);
    for (int kind = 0; kind < HR_ENTRY_KINDS; kind++)
        free(self.index[kind]);
    free(self.first_lane);
    free(self.is_linked);
    free(self.dependencies.items);
    return ok;
}
