/* HTML and SVG in which users' text stays text. */
#ifndef HR_OUTPUT_MARKUP_H
#define HR_OUTPUT_MARKUP_H

#include "output/output.h"

/* Like printf, with the format as the only markup. %s is escaped, for an element or a quoted
 * attribute; %f is a coordinate, to a tenth; %g is a number to six figures. It also has %d, %u, %zu
 * and %%, and no flags. */
void hr_markup(hr_output *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
