#ifndef HR_MACHINE_VIEW_PARALLEL_TEXT_H
#define HR_MACHINE_VIEW_PARALLEL_TEXT_H

#include "machine/parallel.h"

#include <stdio.h>

/* A table for each part that was measured, after a blank line. */
void hr_parallel_costs_print(FILE *out, const hr_parallel_costs *costs);

#endif
