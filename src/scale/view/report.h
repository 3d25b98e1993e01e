/* The answer of `headroom scale`.
 *
 * findings.c and notes.c have its sentences, and points.c and causes.c its tables; text.c, json.c
 * and html.c lay them out. progress.h speaks while the study runs. */
#ifndef HR_SCALE_VIEW_REPORT_H
#define HR_SCALE_VIEW_REPORT_H

#include "scale/scaling.h"

#include <stdio.h>

/* `page` is the path of the page, or NULL. */
void hr_scale_write_text(FILE *file, const hr_scaling *scaling, const char *page);
void hr_scale_write_json(FILE *file, const hr_scaling *scaling, const char *page);
void hr_scale_write_csv(FILE *file, const hr_scaling *scaling, const char *page);
void hr_scale_write_html(FILE *file, const hr_scaling *scaling);

#endif
