/* A machine as text. html.h has its page, and roofline_chart.h the chart that a run's page
 * shares. */
#ifndef HR_MACHINE_VIEW_TEXT_H
#define HR_MACHINE_VIEW_TEXT_H

#include "machine/files/names.h"

#include <stdio.h>

/* What a machine can do, on one screen; `full` adds its parallel costs. Parts of which nothing is
 * known are left out. */
void hr_machine_print(FILE *out, const hr_machine *machine, bool full);

/* A line, or an object, for each. */
void hr_machines_print(FILE *out, hr_named_machines machines);
void hr_machines_write_json(FILE *file, hr_named_machines machines);

#endif
