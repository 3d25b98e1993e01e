/* What a dump leaves out, from the object file of the same source: the shapes of arrays, the
 * meaning of types' names, the sizes of fields, which symbols are private, and the first values of
 * integers. */
#ifndef HR_ESTIMATE_RUN_OBJECT_H
#define HR_ESTIMATE_RUN_OBJECT_H

#include "estimate/code.h"

/* False if the file is no object. */
bool hr_source_object_read(const char *path, uint32_t unit, hr_code *code);

#endif
