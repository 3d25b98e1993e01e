#include "machine/files/names.h"

#include "base/directory.h"
#include "base/string_list.h"
#include "machine/files/machine_file.h"
#include "platform/companion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SUFFIX ".json"

static size_t stem_length(const char *file)
{
    size_t length = strlen(file), suffix = strlen(SUFFIX);
    return length > suffix && strcmp(file + length - suffix, SUFFIX) == 0 ? length - suffix
                                                                          : length;
}

static hr_strings shipped_paths(void)
{
    /* As seen from bin/, from a build, and from lib/headroom/, which has the benchmarks. */
    static const char *const places[] = {"../share/headroom/machines", "machines",
                                         "../../share/headroom/machines"};
    char *folder = NULL;
    for (size_t i = 0; !folder && i < HR_LENGTH(places); i++)
        folder = hr_companion_find(places[i]);
    hr_strings paths = folder ? hr_directory_list(folder, "*" SUFFIX) : (hr_strings){0};
    free(folder);
    return paths;
}

bool hr_machine_load(const char *file_or_name, hr_machine *machine, hr_error *error)
{
    struct stat status;
    if (strchr(file_or_name, '/') || (stat(file_or_name, &status) == 0 && !S_ISDIR(status.st_mode)))
        return hr_machine_file_read(file_or_name, machine, error);
    *machine = hr_machine_unknown();
    hr_error_set(error,
                 "%s: no such file, nor a machine that comes with Headroom; "
                 "`headroom machine --list` names those",
                 file_or_name);
    hr_strings all = shipped_paths();
    size_t length = stem_length(file_or_name);
    bool ok = false;
    HR_EACH (path, all) {
        const char *file = basename(*path);
        if (!ok && stem_length(file) == length && strncasecmp(file, file_or_name, length) == 0)
            ok = hr_machine_file_read(*path, machine, error);
    }
    hr_strings_free(&all);
    return ok;
}

bool hr_machines_shipped(hr_named_machines *machines, hr_error *error)
{
    *machines = (hr_named_machines){0};
    hr_strings all = shipped_paths();
    bool ok = all.count > 0 || hr_fail(error, "no machine files are in ../share/headroom/machines, "
                                              "beside headroom's folder; install Headroom again");
    for (size_t i = 0; ok && i < all.count; i++) {
        const char *file = basename(all.items[i]);
        hr_named_machine named = {.name = hr_string_format("%.*s", (int)stem_length(file), file)};
        ok = hr_machine_file_read(all.items[i], &named.machine, error);
        HR_PUSH(*machines, named);
    }
    hr_strings_free(&all);
    return ok;
}

void hr_named_machines_free(hr_named_machines *machines)
{
    HR_EACH (named, *machines) {
        free(named->name);
        hr_machine_free(&named->machine);
    }
    free(machines->items);
    *machines = (hr_named_machines){0};
}
