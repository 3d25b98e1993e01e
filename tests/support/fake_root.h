/* A temporary folder that stands in for the root of the file system. */
#ifndef HR_TESTS_FAKE_ROOT_H
#define HR_TESTS_FAKE_ROOT_H

#include "base/memory.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Takes paths and their contents in turn, up to a NULL. */
static inline char *fake_root_make(const char *const *files)
{
    char *root = hr_string_copy("/tmp/headroom-test-XXXXXX");
    if (!mkdtemp(root))
        abort();
    for (; *files; files += 2) {
        char *path = hr_string_format("%s/%s", root, files[0]);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
            *slash = '\0';
            mkdir(path, 0700);
            *slash = '/';
        }
        FILE *file = fopen(path, "w");
        if (!file || fputs(files[1], file) < 0 || fclose(file) != 0)
            abort();
        free(path);
    }
    return root;
}

#define FAKE_ROOT(...) fake_root_make((const char *const[]){__VA_ARGS__, NULL})

static inline int fake_entry_remove(const char *path, const struct stat *status, int type,
                                    struct FTW *at)
{
    (void)status, (void)type, (void)at;
    return remove(path);
}

static inline void fake_root_free(char *root)
{
    nftw(root, fake_entry_remove, 8, FTW_DEPTH | FTW_PHYS);
    free(root);
}

#endif
