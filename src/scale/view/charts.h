/* The figures of a study's page. Each draws nothing if it has nothing to show. */
#ifndef HR_SCALE_VIEW_CHARTS_H
#define HR_SCALE_VIEW_CHARTS_H

#include "output/output.h"
#include "scale/scaling.h"

/* Time, speed-up, efficiency and the serial fraction against cores. */
void hr_scale_cores_draw(hr_output *out, const hr_scaling *scaling);
void hr_scale_sizes_draw(hr_output *out, const hr_scaling *scaling);

/* What the cores do, and the path of each hot loop under the roofs. */
void hr_scale_parts_draw(hr_output *out, const hr_scaling *scaling);
void hr_scale_roofline_draw(hr_output *out, const hr_scaling *scaling);

#endif
