#ifndef HR_COMPARE_NODES_FILES_RATINGS_FILE_H
#define HR_COMPARE_NODES_FILES_RATINGS_FILE_H

#include "base/error.h"
#include "compare/nodes/nodes.h"

/* Adds the ratings of what `bench --json` or `machine -o` wrote, and says which it was. */
bool hr_ratings_file_read(const char *path, hr_ratings *ratings, hr_node_result_kind *kind,
                          hr_error *error);

#endif
