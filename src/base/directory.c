#include "base/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

/* The set-group-ID bit stays: clusters charge files to a project's quota by it. */
void hr_directory_restrict(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
        (status.st_mode & ACCESSPERMS) != S_IRWXU)
        chmod(path, (status.st_mode & S_ISGID) | S_IRWXU);
}

bool hr_directory_create(const char *path)
{
    if (mkdir(path, S_IRWXU) != 0)
        return false;
    hr_directory_restrict(path);
    return true;
}

bool hr_directory_make(const char *path, hr_error *error)
{
    return hr_directory_create(path) || errno == EEXIST ||
           hr_fail(error, "cannot create %s: %s", path, strerror(errno));
}

char *hr_directory_temporary(const char *purpose, hr_error *error)
{
    const char *parent = getenv("TMPDIR");
    char *pattern =
        hr_string_format("%s/headroom-%s-XXXXXX", parent && *parent ? parent : "/tmp", purpose);
    char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (path)
        hr_directory_restrict(path);
    else
        hr_error_set(error, "cannot create %s: %s; set TMPDIR to a local folder with room", pattern,
                     strerror(errno));
    free(pattern);
    return path;
}

hr_strings hr_directory_list(const char *path, const char *pattern)
{
    hr_strings paths = {0};
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
        if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0)
            HR_SAY(paths, "%s%s%s", path, slash, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return paths;
}
