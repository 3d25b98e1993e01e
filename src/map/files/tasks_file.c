#include "map/files/tasks_file.h"

#include "base/files/text_reader.h"

#include <ctype.h>
#include <string.h>

enum { MOST_BYTES = 2000 << 20 };

static bool is_json(const char *path, const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    const char *dot = strrchr(path, '.');
    return at == end || *at == '{' || *at == '[' || (dot && strcasecmp(dot, ".json") == 0);
}

bool hr_tasks_file_read(const char *path, hr_tasks_reader *dot_read, hr_workflow *workflow,
                        hr_error *error)
{
    *workflow = (hr_workflow){.path = hr_string_copy(path)};
    hr_text_reader reader;
    if (!hr_text_open(&reader, path, MOST_BYTES, error))
        return false;
    size_t size = (size_t)(reader.end - reader.at);
    bool ok;
    if (memchr(reader.at, '\0', size))
        ok = hr_workflow_fail(workflow, 0, error, "it has a zero byte; save it as text in UTF-8");
    else
        ok = (is_json(path, reader.at, reader.end) ? hr_tasks_json_read : dot_read)(
            reader.at, reader.end, workflow, error);
    hr_text_close(&reader);
    return ok;
}
