#ifndef HR_MACHINE_VIEW_TEXT_H
#define HR_MACHINE_VIEW_TEXT_H

#include "machine/machine.h"

#include <stdio.h>

/* What a machine can do, on one screen; `full` adds its parallel costs. Parts of which nothing is
 * known are left out. */
void hr_machine_print(FILE *out, const hr_machine *machine, bool full);

/* One line in a list of machines. */
void hr_machine_print_row(FILE *out, const char *name, const hr_machine *machine);

#endif
