#ifndef HR_MACHINE_VIEW_HTML_H
#define HR_MACHINE_VIEW_HTML_H

#include "machine/machine.h"
#include "output/output.h"

/* A page of what a machine can do: its roofs, its curves and every figure. */
void hr_machine_write_html(FILE *file, const hr_machine *machine);

/* The same in brief, as a section of another page. */
void hr_html_machine_summary(hr_output *out, const hr_machine *machine);

/* The section for what `machine --full` measures; nothing if that was not done. */
void hr_html_machine_parallel(hr_output *out, const hr_machine *machine);

#endif
