/* WfFormat, the JSON of WfCommons. Up to version 1.4 a task holds its own files and measurements.
 * From 1.5 they are in two more lists, and are found by id. Jansson keeps no lines, so only errors
 * of syntax have one. */
#include "map/files/tasks_file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MIB = 512, NEWEST_MINOR = 6 };

typedef HR_ARRAY(uint32_t) numbers;

typedef struct {
    uint32_t task;
    double bytes; /* negative if it is not given */
} file_writer;

typedef struct {
    double bytes;
    HR_ARRAY(file_writer) writers;
    uint32_t last_reader; /* plus 1 */
} data_file;

typedef struct {
    json_t *json, *measured;
    const char *name;
    numbers parents, inputs;
    uint32_t child; /* the one whose dependencies are being found, if this is its parent; plus 1 */
    double child_bytes;
} job;

typedef struct {
    hr_workflow *workflow;
    hr_error *error;
    HR_ARRAY(job) jobs;
    HR_ARRAY(data_file) files;
    hr_dictionary job_index, file_index;
    size_t unsized_inputs, unordered_inputs;
    bool has_old_sizes;
} reader;

#define FAIL(self, ...) hr_workflow_fail((self)->workflow, 0, (self)->error, __VA_ARGS__)

/* NULL unless it is a string that is not empty. */
static const char *text_of(const json_t *value)
{
    return json_string_length(value) ? json_string_value(value) : NULL;
}

static const char *text_get(const json_t *object, const char *key)
{
    return text_of(json_object_get(object, key));
}

static json_t *member_get(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* Leaves the number as it is if the key is absent. */
static bool number_get(reader *self, const json_t *object, const char *key, const char *owner,
                       double *number)
{
    const json_t *value = member_get(object, key);
    if (!value)
        return true;
    *number = json_number_value(value) + 0.0;
    return (json_is_number(value) && *number >= 0 && *number <= HR_TASKS_MOST_NUMBER) ||
           FAIL(self, "%s of \"%s\" should be a number from 0 to 1e24, with no quotes", key, owner);
}

static bool list_get(reader *self, const json_t *object, const char *key, json_t **list)
{
    *list = member_get(object, key);
    return !*list || json_is_array(*list) || FAIL(self, "\"%s\" should be a list in [ ]", key);
}

static bool are_distinct(const json_t *tasks, const char *key)
{
    hr_dictionary seen = {0};
    bool distinct = true;
    for (size_t i = 0; distinct && i < json_array_size(tasks); i++) {
        const char *name = text_get(json_array_get(tasks, i), key);
        distinct = name && hr_dictionary_index(&seen, name, strlen(name), i) == i;
    }
    hr_dictionary_free(&seen);
    return distinct;
}

static bool jobs_list(reader *self, const json_t *tasks, const char *key)
{
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_t *task = json_array_get(tasks, i);
        const char *name = text_get(task, key);
        if (!name)
            return FAIL(self, "task number %zu has no \"%s\"", i + 1, key);
        if (hr_dictionary_index(&self->job_index, name, strlen(name), i) != i)
            return FAIL(self, "a second task has the %s \"%s\"; rename one", key, name);
        HR_PUSH(self->jobs, (job){.json = task, .measured = task, .name = name});
    }
    return true;
}

static bool job_find(reader *self, const char *name, const char *list, uint32_t *found)
{
    if (!name)
        return FAIL(self, "each item of %s should name a task", list);
    *found = *hr_dictionary_at(&self->job_index, name, strlen(name));
    return *found != HR_DICTIONARY_NEW ||
           FAIL(self, "no task is called \"%s\" (in %s)", name, list);
}

static bool execution_read(reader *self, const json_t *execution)
{
    json_t *tasks;
    if (!list_get(self, execution, "tasks", &tasks))
        return false;
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        uint32_t found;
        if (!job_find(self, text_get(json_array_get(tasks, i), "id"), "execution", &found))
            return false;
        job *task = &self->jobs.items[found];
        if (task->measured != task->json)
            return FAIL(self, "\"execution\" has task \"%s\" twice; keep one", task->name);
        task->measured = json_array_get(tasks, i);
    }
    return true;
}

static uint32_t file_number(reader *self, const char *folder, const char *name)
{
    char *path = hr_string_format("%s%s", folder ? folder : "", name);
    uint32_t number = hr_dictionary_index(&self->file_index, path, strlen(path), self->files.count);
    free(path);
    if (number == self->files.count)
        HR_PUSH(self->files, (data_file){.bytes = -1});
    return number;
}

static bool sizes_read(reader *self, const json_t *specification)
{
    json_t *files;
    if (!list_get(self, specification, "files", &files))
        return false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *name = text_get(file, "id");
        if (!name)
            return FAIL(self, "file number %zu has no \"id\"", i + 1);
        uint32_t number = file_number(self, NULL, name);
        if (!number_get(self, file, "sizeInBytes", name, &self->files.items[number].bytes))
            return false;
    }
    return true;
}

/* The file is an id, or an object with a name, a size and a direction. */
static bool file_use_read(reader *self, uint32_t task, const json_t *file, const char *link)
{
    const char *name = json_is_string(file) ? text_of(file) : text_get(file, "name");
    if (!link)
        link = text_get(file, "link");
    if (!name || !link || (strcasecmp(link, "input") != 0 && strcasecmp(link, "output") != 0))
        return FAIL(self, "each file of task \"%s\" needs a name, and to be its input or output",
                    self->jobs.items[task].name);
    uint32_t number = file_number(self, text_get(file, "path"), name);
    data_file *known = &self->files.items[number];
    file_writer writer = {task, known->bytes};
    self->has_old_sizes |= member_get(file, "size") && !member_get(file, "sizeInBytes");
    if (!number_get(self, file, "size", name, &writer.bytes) ||
        !number_get(self, file, "sizeInBytes", name, &writer.bytes))
        return false;
    if (strcasecmp(link, "input") == 0)
        HR_PUSH(self->jobs.items[task].inputs, number);
    else if (!known->writers.count || known->writers.items[known->writers.count - 1].task != task)
        HR_PUSH(known->writers, writer);
    return true;
}

static bool file_uses_read(reader *self, uint32_t task)
{
    static const struct {
        const char *key, *link;
    } lists[] = {{"files", NULL}, {"inputFiles", "input"}, {"outputFiles", "output"}};
    for (size_t i = 0; i < HR_LENGTH(lists); i++) {
        json_t *files;
        if (!list_get(self, self->jobs.items[task].json, lists[i].key, &files))
            return false;
        for (size_t j = 0; j < json_array_size(files); j++)
            if (!file_use_read(self, task, json_array_get(files, j), lists[i].link))
                return false;
    }
    return true;
}

/* A dependency may be stated at either end, or at both. */
static bool relatives_read(reader *self, uint32_t task)
{
    json_t *parents, *children;
    uint32_t other;
    if (!list_get(self, self->jobs.items[task].json, "parents", &parents) ||
        !list_get(self, self->jobs.items[task].json, "children", &children))
        return false;
    for (size_t i = 0; i < json_array_size(parents); i++) {
        if (!job_find(self, text_of(json_array_get(parents, i)), "parents", &other))
            return false;
        HR_PUSH(self->jobs.items[task].parents, other);
    }
    for (size_t i = 0; i < json_array_size(children); i++) {
        if (!job_find(self, text_of(json_array_get(children, i)), "children", &other))
            return false;
        HR_PUSH(self->jobs.items[other].parents, task);
    }
    return true;
}

/* Adds the file's size to the bytes from each parent that writes it. */
static void input_count(reader *self, uint32_t task, data_file *file)
{
    if (file->last_reader == task + 1)
        return;
    file->last_reader = task + 1;
    bool has_writer = false, has_parent = false;
    HR_EACH (writer, file->writers) {
        job *parent = &self->jobs.items[writer->task];
        has_writer |= writer->task != task;
        if (parent->child != task + 1)
            continue;
        has_parent = true;
        if (writer->bytes < 0)
            self->unsized_inputs++;
        else
            parent->child_bytes += writer->bytes;
    }
    if (has_writer && !has_parent)
        self->unordered_inputs++;
}

static void dependencies_add(reader *self, uint32_t task, hr_workflow_entry *entry)
{
    const job *own = &self->jobs.items[task];
    HR_EACH (number, own->parents) {
        self->jobs.items[*number].child = task + 1;
        self->jobs.items[*number].child_bytes = 0;
    }
    HR_EACH (number, own->inputs)
        input_count(self, task, &self->files.items[*number]);
    HR_EACH (number, own->parents) {
        job *parent = &self->jobs.items[*number];
        if (!parent->child)
            continue;
        parent->child = 0;
        uint32_t word = hr_workflow_word(self->workflow, parent->name, strlen(parent->name));
        hr_workflow_add(self->workflow, entry, HR_KEY_AFTER,
                        (hr_workflow_term){.word = word, .number = parent->child_bytes});
    }
}

static const char *kind_of(const job *task)
{
    const char *category = text_get(task->json, "category"), *name = text_get(task->json, "name");
    if (category)
        return category;
    if (name && strcmp(name, task->name) != 0)
        return name;
    return text_get(json_object_get(task->measured, "command"), "program");
}

static bool task_add(reader *self, uint32_t task)
{
    static const struct {
        const char *name;
        hr_workflow_key key;
        double scale;
    } measures[] = {{"runtimeInSeconds", HR_KEY_TIME, 1}, {"runtime", HR_KEY_TIME, 1},
                    {"coreCount", HR_KEY_CORES, 1},       {"cores", HR_KEY_CORES, 1},
                    {"memoryInBytes", HR_KEY_MEMORY, 1},  {"memory", HR_KEY_MEMORY, 1000}};
    const job *own = &self->jobs.items[task];
    hr_workflow_entry entry = {0};
    hr_workflow_text_set(self->workflow, &entry, HR_KEY_NAME, own->name);
    hr_workflow_text_set(self->workflow, &entry, HR_KEY_KIND, kind_of(own));
    for (size_t i = 0; i < HR_LENGTH(measures); i++) {
        double number = -1;
        if (entry.values[measures[i].key].count)
            continue;
        if (!number_get(self, own->measured, measures[i].name, own->name, &number))
            return false;
        if (number >= 0)
            hr_workflow_add(
                self->workflow, &entry, measures[i].key,
                (hr_workflow_term){.word = HR_MAP_NONE, .number = number * measures[i].scale});
    }
    dependencies_add(self, task, &entry);
    HR_PUSH(self->workflow->entries[HR_ENTRY_TASK], entry);
    return true;
}

static void notes_add(const reader *self)
{
    hr_strings *notes = &self->workflow->notes;
    HR_SAY(*notes, "Read as WfCommons: recorded run times are taken for a speed of 1, and files "
                   "that no task writes are taken to be on every machine.");
    if (self->has_old_sizes)
        HR_SAY_MORE(*notes, " A file's \"size\" is taken as bytes, as WfCommons' own tools do.");
    if (self->unsized_inputs)
        HR_SAY(*notes, "Inputs that have no size, and count as 0 bytes: %zu.",
               self->unsized_inputs);
    if (self->unordered_inputs)
        HR_SAY(*notes,
               "Inputs that a task other than a parent writes, and that are not waited for: %zu.",
               self->unordered_inputs);
}

static bool version_check(reader *self, const char *version)
{
    if (!version ||
        (hr_starts_with(version, "1.") && strtol(version + 2, NULL, 10) <= NEWEST_MINOR))
        return true;
    return FAIL(self, "its schemaVersion is %s, and Headroom reads WfCommons 1.0 to 1.%d", version,
                NEWEST_MINOR);
}

static bool instance_read(reader *self, const json_t *root)
{
    const json_t *body = json_object_get(root, "workflow");
    const json_t *specification = json_object_get(body, "specification");
    const json_t *tasks = json_object_get(specification ? specification : body, "tasks");
    if (!tasks)
        tasks = json_object_get(body, "jobs");
    if (!json_array_size(tasks))
        return FAIL(self, "read as WfCommons: its \"workflow\" has no list of tasks");
    bool goes_by_id = specification || (!are_distinct(tasks, "name") && are_distinct(tasks, "id"));
    bool ok = version_check(self, text_get(root, "schemaVersion")) &&
              jobs_list(self, tasks, goes_by_id ? "id" : "name") &&
              execution_read(self, json_object_get(body, "execution")) &&
              sizes_read(self, specification);
    for (uint32_t task = 0; ok && task < self->jobs.count; task++)
        ok = relatives_read(self, task) && file_uses_read(self, task);
    for (uint32_t task = 0; ok && task < self->jobs.count; task++)
        ok = task_add(self, task);
    notes_add(self);
    return ok;
}

bool hr_tasks_wfcommons_read(const char *text, const char *end, hr_workflow *workflow,
                             hr_error *error)
{
    reader self = {.workflow = workflow, .error = error};
    if (end - text > MOST_MIB << 20)
        return FAIL(&self, "it is over the limit of %d MiB for a file of WfCommons", MOST_MIB);
    json_error_t cause;
    json_t *root = json_loadb(text, (size_t)(end - text), JSON_DECODE_INT_AS_REAL, &cause);
    if (!root)
        return hr_workflow_fail(workflow, cause.line > 0 ? (uint32_t)cause.line : 0, error,
                                "read as WfCommons' JSON: %s", cause.text);
    bool ok = instance_read(&self, root);
    HR_EACH (task, self.jobs) {
        free(task->parents.items);
        free(task->inputs.items);
    }
    HR_EACH (file, self.files)
        free(file->writers.items);
    free(self.jobs.items);
    free(self.files.items);
    hr_dictionary_free(&self.job_index);
    hr_dictionary_free(&self.file_index);
    json_decref(root);
    return ok;
}
