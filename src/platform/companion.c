#include "platform/companion.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

char *hr_own_path(hr_error *error)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        hr_error_set(error, "cannot find Headroom's own path; mount /proc");
    return path;
}

char *hr_companion_find(const char *name)
{
    static const char *const places[] = {".", "../lib/headroom"};
    hr_error none;
    char *self = hr_own_path(&none), *found = NULL;
    if (self)
        *strrchr(self, '/') = '\0';
    for (size_t i = 0; self && !found && i < HR_LENGTH(places); i++) {
        char *path = hr_string_format("%s/%s/%s", self, places[i], name);
        found = realpath(path, NULL);
        free(path);
    }
    free(self);
    return found;
}
