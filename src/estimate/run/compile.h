/* From sources to their code, through GCC, in a temporary folder that is removed afterwards. */
#ifndef HR_ESTIMATE_RUN_COMPILE_H
#define HR_ESTIMATE_RUN_COMPILE_H

#include "estimate/code.h"
#include "estimate/files/compile_commands.h"
#include "estimate/run/estimate.h"

/* Compiles as many files at once as there are CPUs. The routines come in the order of the files.
 * If a file does not compile, `*said` is all that the compiler said. Free it, and the code, even on
 * failure. */
bool hr_source_compile(const hr_source_request *request, const hr_source_files *sources,
                       hr_code *code, char **said, hr_error *error);

#endif
