#include "wrap/tune/records.h"

#include "wrap/libraries.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static hr_tuned_file *file;

/* Its space is reserved and within the limit, or a signal could end the program. */
static void *file_map(const char *folder)
{
    struct rlimit limit;
    char *path;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof *file ||
        asprintf(&path, "%s/XXXXXX", folder) < 0)
        return MAP_FAILED;
    void *mapped = MAP_FAILED;
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0 && posix_fallocate(descriptor, 0, sizeof *file) == 0)
        mapped = mmap(NULL, sizeof *file, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return mapped;
}

bool hr_records_open(const char *folder)
{
    void *mapped = file_map(folder);
    file = mapped == MAP_FAILED ? calloc(1, sizeof *file) : mapped;
    if (file)
        file->path_bytes = 1;
    return file;
}

static uint32_t path_add(const char *path)
{
    for (size_t at = 0; at < file->path_bytes; at += strlen(file->paths + at) + 1)
        if (strcmp(file->paths + at, path) == 0)
            return (uint32_t)at;
    size_t bytes = strlen(path) + 1;
    if (file->path_bytes + bytes > sizeof file->paths)
        return 0;
    memcpy(file->paths + file->path_bytes, path, bytes);
    file->path_bytes += (uint32_t)bytes;
    return file->path_bytes - (uint32_t)bytes;
}

hr_tuned_region *hr_records_add(const void *function)
{
    if (file->count == HR_MOST_TUNED_REGIONS)
        return NULL;
    hr_tuned_region *record = &file->regions[file->count];
    record->address = (uintptr_t)function;
    hr_library module;
    if (hr_library_at((uintptr_t)function, &module)) {
        char *path = realpath(module.index ? module.path : "/proc/self/exe", NULL);
        record->address -= module.base;
        record->module = path ? path_add(path) : 0;
        free(path);
    }
    file->count++;
    return record;
}
