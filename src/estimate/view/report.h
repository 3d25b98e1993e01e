/* The estimate of a source's cost, as text and as JSON. */
#ifndef HR_ESTIMATE_VIEW_REPORT_H
#define HR_ESTIMATE_VIEW_REPORT_H

#include "estimate/cost/cost.h"

#include <stdio.h>

typedef struct {
    const hr_cost *cost;
    const char *const *labels; /* of the machines: their files, or NULL for this one */
    const char *folder;        /* that paths are shown from; may be NULL */
    size_t top;                /* the rows of each list in the text */
} hr_cost_report;

void hr_cost_write_text(FILE *out, const hr_cost_report *report);
void hr_cost_write_json(FILE *out, const hr_cost_report *report);

/* What the two share. */

const char *hr_cost_path(const hr_cost_report *report, const char *file);
const char *hr_cost_machine_name(const hr_cost_report *report, size_t machine);

/* The machines' numbers, fastest first, for free(). */
size_t *hr_cost_ranking(const hr_cost *cost);

/* FLOPs for each byte that is loaded from arrays or stored to them; NAN if there are none. */
double hr_cost_intensity(const hr_cost_work *work);

/* What was assumed, as a sentence for free(). */
char *hr_cost_guess_sentence(const hr_cost_guess *guess);

#endif
