/* The command that makes GCC describe one source. */
#ifndef HR_ESTIMATE_RUN_COMMAND_H
#define HR_ESTIMATE_RUN_COMMAND_H

#include "base/string_list.h"
#include "estimate/run/estimate.h"

typedef struct {
    const char *compiler, *path; /* absolute */
    bool is_fortran;
    size_t number;
    const hr_strings *options; /* its own, which the request's override */
} hr_compilation;

/* It ends in NULL, and writes NUMBER.o, NUMBER.dump and for Fortran NUMBER.original wherever it is
 * run. The request's folders are relative to `here`. */
hr_strings hr_source_command(const hr_source_request *request, const char *here,
                             hr_compilation source);

#endif
