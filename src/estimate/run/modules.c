#include "estimate/run/modules.h"

#include <ctype.h>
#include <string.h>

enum { LINE_LIMIT = 160 };

static const char name_letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_$";

static const char *word_after(const char *line, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncmp(line, keyword, length) != 0 || !line[length] || !strchr(" \t,:(", line[length]))
        return NULL;
    const char *colons = strstr(line, "::");
    line = colons && colons < strchrnul(line, '!') ? colons : line + length;
    return line + strspn(line, " \t:(");
}

static hr_name name_at(hr_names *names, const char *word)
{
    return hr_name_of_bytes(names, word, strspn(word, name_letters));
}

static void line_scan(const char *line, hr_names *names, hr_source_modules *modules)
{
    const char *word;
    if ((word = word_after(line, "use"))) {
        HR_PUSH(modules->used, name_at(names, word));
    } else if ((word = word_after(line, "module"))) {
        HR_PUSH(modules->defined, name_at(names, word));
    } else if ((word = word_after(line, "submodule")) && strchr(word, ')')) {
        const char *parent = strchr(word, ':'), *own = strchr(word, ')') + 1;
        HR_PUSH(modules->used, name_at(names, parent ? parent + strspn(parent, ": ") : word));
        HR_PUSH(modules->defined, name_at(names, own + strspn(own, " \t")));
    }
}

hr_source_modules hr_source_modules_scan(const hr_mapped_file *file, hr_names *names)
{
    hr_source_modules modules = {0};
    const char *at = (const char *)file->bytes, *end = at + file->size;
    while (at < end) {
        if (isspace((unsigned char)*at) || *at & 0x80) {
            at++;
            continue;
        }
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        stop = stop ? stop : end;
        char line[LINE_LIMIT] = "";
        if (*at && strchr("umsUMS", *at)) {
            for (size_t i = 0; at + i < stop && i + 1 < LINE_LIMIT; i++)
                line[i] = (char)tolower((unsigned char)at[i]);
            line_scan(line, names, &modules);
        }
        at = stop;
    }
    return modules;
}
