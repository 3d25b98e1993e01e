#ifndef HR_BASE_FILES_JSON_FILE_H
#define HR_BASE_FILES_JSON_FILE_H

#include "base/error.h"

#include <jansson.h>

/* A file's value, for json_decref(). NULL on failure; the remedy follows an error of syntax. */
json_t *hr_json_file_read(const char *path, size_t most_bytes, const char *remedy, hr_error *error);

#endif
