#include "cli/output.h"

#include <errno.h>
#include <string.h>

FILE *hr_cli_output_open(const char *path, hr_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        hr_error_set(error, "cannot write %s: %s", path, strerror(errno));
    return file;
}

bool hr_cli_output_close(FILE *file, const char *path, hr_error *error)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) ||
           hr_fail(error, "cannot write %s: %s", path, strerror(errno));
}
