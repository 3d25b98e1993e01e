/* A scaling study in words, the same in every form of its answer. Strings are for free(). */
#ifndef HR_SCALE_VIEW_WORDS_H
#define HR_SCALE_VIEW_WORDS_H

#include "base/string_list.h"
#include "base/words.h"
#include "scale/scaling.h"

extern const struct hr_part_words {
    const char *key, *name;
} hr_part_words[HR_PARTS];

/* A figure of each point. */
typedef struct {
    const char *key, *title;
    size_t offset;
    hr_word (*word)(double);
    bool is_relative; /* to the base of its series */
} hr_scale_column;

enum { HR_SCALE_COLUMNS = 8 };
extern const hr_scale_column hr_scale_columns[HR_SCALE_COLUMNS];

static inline double hr_scale_value(const hr_scaled *s, const hr_scale_column *column)
{
    return *(const double *)((const char *)s + column->offset);
}

/* Whether it tells anything in this study. */
bool hr_scale_column_shown(const hr_scaling *scaling, const hr_scale_column *column);

/* "ok", "failed", "timed_out" or "pending". */
const char *hr_scale_status(const hr_study_point *point);

char *hr_scale_setting(const hr_scaling *scaling); /* "strong scaling; the median of 3 runs" */
char *hr_scale_shape(const hr_study_point *point); /* "4 cores (2 x 2)" */
char *hr_scale_marks(const hr_scaled *s);          /* "oversubscribed"; may be empty */
/* "solver=cg size=100", and "solver=cg 4 cores"; either may be empty. */
char *hr_scale_series_name(const hr_scaling *scaling, const hr_scaling_series *series);
char *hr_scale_model_name(const hr_scaling *scaling, const hr_scaling_model *model);

hr_strings hr_scale_series_findings(const hr_scaling *scaling, const hr_scaling_series *series);
hr_strings hr_scale_size_findings(const hr_scaling *scaling, const hr_scaling_model *model);
hr_strings hr_scale_joint_findings(const hr_scaling *scaling);
hr_strings hr_scale_case_findings(const hr_scaling *scaling);

/* Whatever limits the figures. */
hr_strings hr_scale_notes(const hr_scaling *scaling);

/* Calls `show` with the findings of each series and model of size, or only with those of each
 * group's largest size and most cores. */
void hr_scale_findings_each(const hr_scaling *scaling, bool all,
                            void (*show)(void *out, const char *name, hr_strings findings),
                            void *out);

#endif
