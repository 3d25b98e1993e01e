#ifndef HR_MACHINE_VIEW_PARALLEL_TEXT_H
#define HR_MACHINE_VIEW_PARALLEL_TEXT_H

#include "machine/parallel.h"
#include "output/sheet.h"

/* A table for each part that was measured, after a blank line. */
void hr_parallel_costs_print(FILE *out, const hr_parallel_costs *costs);

/* A table after a blank line, with its first title at the margin. */
hr_sheet hr_machine_table_open(FILE *out);

#endif
