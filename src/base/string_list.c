#include "base/string_list.h"

#include <string.h>

void hr_string_append(char **text, const char *format, ...)
{
    char *more = HR_FORMATTED(format);
    size_t length = *text ? strlen(*text) : 0, added = strlen(more) + 1;
    *text = hr_reallocate(*text, length + added, 1);
    memcpy(*text + length, more, added);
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
