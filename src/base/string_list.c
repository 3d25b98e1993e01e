#include "base/string_list.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void hr_string_append(char **text, const char *format, ...)
{
    va_list arguments;
    char *more;
    va_start(arguments, format);
    int added = vasprintf(&more, format, arguments);
    va_end(arguments);
    if (added < 0)
        hr_out_of_memory();
    size_t length = *text ? strlen(*text) : 0;
    *text = hr_reallocate(*text, length + (size_t)added + 1, 1);
    memcpy(*text + length, more, (size_t)added + 1);
    free(more);
}

unsigned hr_string_place(const char *name, const char *const *names, unsigned count)
{
    unsigned place = 0;
    while (place < count && strcasecmp(name, names[place]) != 0)
        place++;
    return place;
}

bool hr_string_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list; *(at += strspn(at, " "));) {
        size_t own = strcspn(at, " *");
        if ((at[own] == '*' ? own <= length : own == length) && strncmp(at, word, own) == 0)
            return true;
        at += at[own] == '*' ? own + 1 : own;
    }
    return false;
}
