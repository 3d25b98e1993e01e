/* The tasks file of `headroom map`, in JSON or Graphviz DOT, laid out in docs/map.md.
 *
 * tasks_json.c or cgraph/ reads it into an hr_workflow. host_list.h is the input for placing
 * ranks. */
#ifndef HR_MAP_FILES_TASKS_FILE_H
#define HR_MAP_FILES_TASKS_FILE_H

#include "map/workflow/workflow.h"

typedef bool hr_tasks_reader(const char *text, const char *end, hr_workflow *workflow,
                             hr_error *error);

/* The content decides the format. The caller frees the workflow, on failure too. */
bool hr_tasks_file_read(const char *path, hr_tasks_reader *dot_read, hr_workflow *workflow,
                        hr_error *error);

/* The second is in a module of its own, so that Graphviz is needed only for DOT. */
hr_tasks_reader hr_tasks_json_read, hr_tasks_dot_read;

/* Whether all `size` bytes are a number that the key can have. */
bool hr_tasks_number_read(const char *text, size_t size, hr_workflow_key key, double *number);

#endif
