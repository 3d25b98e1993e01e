/* A file that debug information names. */
#ifndef HR_LAUNCH_SYMBOLS_SOURCE_FILE_H
#define HR_LAUNCH_SYMBOLS_SOURCE_FILE_H

#include "base/file.h"

typedef struct {
    hr_mapped_file text; /* for hr_file_unmap() */
    bool newer;          /* than the binary, so its lines may have moved */
} hr_mapped_source;

/* False unless it is a readable text of a likely size. */
bool hr_source_file_map(const char *path, const char *binary_path, hr_mapped_source *file);

#endif
