/* The sources that a command line means: files, folders, and a project's compile_commands.json. */
#ifndef HR_ESTIMATE_RUN_SOURCES_H
#define HR_ESTIMATE_RUN_SOURCES_H

#include "estimate/files/compile_commands.h"

/* Appends what one path stands for. A folder stands for its compile_commands.json if it has one,
 * and else for every source in it and below it. */
bool hr_source_files_add(const char *path, hr_source_files *sources, hr_error *error);

/* Whether it was found beside the others, and is in another language. */
bool hr_source_is_foreign(const hr_source_file *source);

/* Adds a note for each kind of thing that is passed over. */
void hr_source_files_tell(const hr_source_files *sources, hr_strings *notes);

#endif
