/* The steps of hr_scaling_create(). */
#ifndef HR_SCALE_PARTS_H
#define HR_SCALE_PARTS_H

#include "scale/scaling.h"

/* The mean and spread of its times. */
hr_estimate hr_point_estimate(const hr_study_point *point);

/* The test of whether `b` takes another time than `a`. */
hr_verdict hr_scaled_verdict(const hr_scaled *a, const hr_scaled *b);

/* Sets the series' loss and hybrids. */
void hr_scaling_explain(hr_scaling_series *series, bool weak);

/* Sets the matches of cases, once each series is analysed. */
void hr_scaling_cases_match(hr_scaling *scaling);

/* Sets every model and forecast. */
void hr_scaling_forecast(hr_scaling *scaling);
void hr_scaling_model_free(hr_scaling_model *model);

/* Replaces the forecasts of a model of size by those from exact counts, if its points have counts
 * and those explain their times. */
void hr_scaling_count(hr_scaling_model *model, const hr_machine *machine);

/* No forecast lies more than this many times beyond the measured points. */
enum { HR_FURTHEST = 16 };

/* The x of step `step` of a model's path. */
enum { HR_PATH_STEPS = 48 };
double hr_scaling_path_x(const hr_scaling_model *model, int step);

#endif
