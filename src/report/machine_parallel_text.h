#ifndef HR_REPORT_MACHINE_PARALLEL_TEXT_H
#define HR_REPORT_MACHINE_PARALLEL_TEXT_H

#include "model/machine_parallel.h"

#include <stdio.h>

/* A table for each part that was measured, after a blank line. */
void hr_parallel_costs_print(FILE *out, const hr_parallel_costs *costs);

#endif
