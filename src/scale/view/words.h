/* A scaling study in words, the same in every form of its answer. Strings are for free(). */
#ifndef HR_SCALE_VIEW_WORDS_H
#define HR_SCALE_VIEW_WORDS_H

#include "base/string_list.h"
#include "output/sheet.h"
#include "scale/scaling.h"

extern const struct hr_part_words {
    const char *key, *name;
} hr_part_words[HR_PARTS];

void hr_scale_points_write(hr_sheet sheet, const hr_scaling *scaling);

/* What only JSON says of a point. */
void hr_scale_point_details_write(hr_json *json, const hr_study *study, const hr_scaled *s);

char *hr_scale_setting(const hr_scaling *scaling); /* "strong scaling; the median of 3 runs" */
char *hr_scale_shape(const hr_study_point *point); /* "4 cores (2 x 2)" */
/* "solver=cg size=100", and "solver=cg 4 cores"; either may be empty. */
char *hr_scale_series_name(const hr_scaling *scaling, const hr_scaling_series *series);
char *hr_scale_model_name(const hr_scaling *scaling, const hr_scaling_model *model);

hr_strings hr_scale_series_findings(const hr_scaling *scaling, const hr_scaling_series *series);
hr_strings hr_scale_size_findings(const hr_scaling *scaling, const hr_scaling_model *model);

/* Whatever limits the figures. */
hr_strings hr_scale_notes(const hr_scaling *scaling);

/* Calls `show` with the findings of each series and model of size, or only with those of each
 * group's largest size and most cores. */
void hr_scale_findings_each(const hr_scaling *scaling, bool all,
                            void (*show)(void *out, const char *name, hr_strings findings),
                            void *out);

#endif
