#include "estimate/run/sources.h"

#include "base/directory.h"
#include "base/files/json_file.h"

#include <sys/stat.h>
#include <unistd.h>

enum { COMMANDS_BYTES = 1 << 28 };

static bool commands_add(const char *path, hr_source_files *sources, hr_error *error)
{
    json_t *commands =
        hr_json_file_read(path, COMMANDS_BYTES, "have the build write it again", error);
    char *real = realpath(path, NULL);
    bool ok = commands && hr_compile_commands_read(commands, real ? real : path, sources, error);
    free(real);
    json_decref(commands);
    return ok;
}

/* Hidden entries, links to folders and CMake's own trial programs are no part of a project. */
static void folder_add(const char *folder, hr_source_files *sources)
{
    hr_strings paths = hr_directory_list(folder, "[!.]*");
    HR_EACH (path, paths) {
        struct stat status;
        if (lstat(*path, &status) == 0 && S_ISDIR(status.st_mode)) {
            if (!hr_ends_with(*path, "/CMakeFiles"))
                folder_add(*path, sources);
        } else if (hr_source_language(*path) != HR_LANGUAGE_NONE) {
            HR_PUSH(*sources, (hr_source_file){hr_string_copy(*path), .is_found = true});
        }
    }
    hr_strings_free(&paths);
}

bool hr_source_files_add(const char *path, hr_source_files *sources, hr_error *error)
{
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (!is_folder && !hr_ends_with(path, ".json")) {
        HR_PUSH(*sources, (hr_source_file){.path = hr_string_copy(path)});
        return true;
    }
    size_t before = sources->count;
    char *commands =
        is_folder ? hr_string_format("%s/compile_commands.json", path) : hr_string_copy(path);
    bool ok = true;
    if (!is_folder || access(commands, F_OK) == 0)
        ok = commands_add(commands, sources, error);
    else
        folder_add(path, sources);
    free(commands);
    for (size_t i = before; ok && i < sources->count; i++)
        if (hr_source_language(sources->items[i].path) <= HR_LANGUAGE_FORTRAN)
            return true;
    return ok && hr_fail(error, "%s: it has no source in C or Fortran", path);
}
