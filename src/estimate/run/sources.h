/* The sources that a command line means: files, folders, and a project's compile_commands.json. */
#ifndef HR_ESTIMATE_RUN_SOURCES_H
#define HR_ESTIMATE_RUN_SOURCES_H

#include "estimate/files/compile_commands.h"

/* Appends what one path stands for. A folder stands for its compile_commands.json if it has one,
 * and else for every source in it and below it. */
bool hr_source_files_add(const char *path, hr_source_files *sources, hr_error *error);

#endif
