/* The files of a study's folder: study.json, which says what was asked for, and each point's
 * runs.json. Both are replaced whole, so a study may be stopped at any moment.
 *
 * timings_file.h makes a study of a user's own table instead. */
#ifndef HR_SCALE_FILES_STUDY_FILE_H
#define HR_SCALE_FILES_STUDY_FILE_H

#include "base/error.h"
#include "base/string_list.h"
#include "scale/study.h"

typedef struct {
    hr_strings arguments; /* of `headroom scale`, from its name; and then a NULL */
    char *directory;      /* that it ran in */
    char *stamp;          /* changes with the program or the template */
    bool is_masked;       /* whether masks stand for secrets among the arguments */
} hr_study_order;

/* The caller frees the order either way. */
bool hr_study_order_read(const char *path, hr_study_order *order, hr_error *error);
bool hr_study_order_write(const char *path, const hr_study_order *order, hr_error *error);
void hr_study_order_free(hr_study_order *order);

/* A point's times and failures. With no file, it has had no run. */
bool hr_study_runs_read(const char *path, hr_study_point *point, hr_error *error);
bool hr_study_runs_write(const char *path, const hr_study_point *point, hr_error *error);

#endif
