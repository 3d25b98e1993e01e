/* Files that the user names. They are written in place: a name may be a link, a pipe or a device.
 */
#ifndef HR_CLI_OUTPUT_H
#define HR_CLI_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

/* NULL on failure. */
FILE *hr_cli_output_open(const char *path, hr_error *error);

/* False if any write failed. */
bool hr_cli_output_close(FILE *file, const char *path, hr_error *error);

#endif
