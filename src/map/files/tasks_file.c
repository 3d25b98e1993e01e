#include "map/files/tasks_file.h"

#include "base/files/text_reader.h"

#include <ctype.h>
#include <string.h>

enum { MOST_BYTES = 2000 << 20 };

static const char *space_skip(const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    return at;
}

static bool is_json(const char *path, const char *at, const char *end)
{
    at = space_skip(at, end);
    const char *dot = strrchr(path, '.');
    return at == end || *at == '{' || *at == '[' || (dot && strcasecmp(dot, ".json") == 0);
}

/* In Headroom's own JSON, no key of that name can hold an object. */
static bool is_wfcommons(const char *at, const char *end)
{
    static const char key[] = "\"workflow\"";
    while ((at = memmem(at, (size_t)(end - at), key, strlen(key)))) {
        at = space_skip(at + strlen(key), end);
        if (at == end || *at != ':')
            continue;
        at = space_skip(at + 1, end);
        if (at < end && *at == '{')
            return true;
    }
    return false;
}

static bool text_open(hr_text_reader *reader, const char *path, uint32_t line,
                      const hr_workflow *workflow, hr_error *error)
{
    if (!hr_text_open(reader, path, MOST_BYTES, error))
        return false;
    if (!memchr(reader->at, '\0', (size_t)(reader->end - reader->at)))
        return true;
    hr_text_close(reader);
    return hr_workflow_fail(workflow, line, error, "it has a zero byte; save it as text in UTF-8");
}

bool hr_tasks_file_read(const char *path, hr_tasks_reader *dot_read, hr_workflow *workflow,
                        hr_error *error)
{
    *workflow = (hr_workflow){.path = hr_string_copy(path)};
    hr_text_reader reader;
    if (!text_open(&reader, path, 0, workflow, error))
        return false;
    hr_tasks_reader *read = dot_read;
    if (is_json(path, reader.at, reader.end))
        read = is_wfcommons(reader.at, reader.end) ? hr_tasks_wfcommons_read : hr_tasks_json_read;
    bool ok = read(reader.at, reader.end, workflow, error);
    if (!ok)
        hr_tasks_format_name(reader.at, reader.end, workflow, error);
    hr_text_close(&reader);
    return ok && (workflow->entries[HR_ENTRY_TASK].count ||
                  hr_workflow_fail(workflow, 0, error,
                                   "there are no tasks; `headroom map --help` has an example"));
}

static void first_drop(hr_workflow *workflow, hr_entry_kind kind, size_t count)
{
    hr_workflow_entry *entries = workflow->entries[kind].items;
    workflow->entries[kind].count -= count;
    if (count)
        memmove(entries, entries + count, workflow->entries[kind].count * sizeof *entries);
}

bool hr_machines_file_read(const char *path, hr_workflow *workflow, hr_error *error)
{
    workflow->machines_path = hr_string_copy(path);
    hr_text_reader reader;
    if (!text_open(&reader, path, HR_IN_MACHINES_FILE, workflow, error))
        return false;
    size_t before[HR_ENTRY_KINDS];
    for (int kind = 0; kind < HR_ENTRY_KINDS; kind++)
        before[kind] = workflow->entries[kind].count;
    bool ok = hr_tasks_json_read(reader.at, reader.end, workflow, error);
    hr_text_close(&reader);
    bool has_machines = workflow->entries[HR_ENTRY_MACHINE].count > before[HR_ENTRY_MACHINE];
    if (has_machines)
        first_drop(workflow, HR_ENTRY_MACHINE, before[HR_ENTRY_MACHINE]);
    if (has_machines || workflow->entries[HR_ENTRY_LINK].count > before[HR_ENTRY_LINK])
        first_drop(workflow, HR_ENTRY_LINK, before[HR_ENTRY_LINK]);
    return ok && hr_workflow_amend(workflow, before[HR_ENTRY_TASK], error);
}
