/* GCC's own account of a source, as it dumps it. Checked with versions 11 to 16.
 *
 * gimple.c splits a dump into routines and blocks, and the other files read the statements,
 * operands, variables and types in them into an hr_code. */
#ifndef HR_ESTIMATE_FILES_GIMPLE_H
#define HR_ESTIMATE_FILES_GIMPLE_H

#include "base/error.h"
#include "estimate/code.h"

/* The options that write the two dumps, to be followed by a file's name. */
#define HR_GIMPLE_OPTION "-fdump-tree-ssa-lineno-blocks-asmname-uid="
#define HR_GIMPLE_ORIGINAL_OPTION "-fdump-tree-original="

typedef struct {
    const char *source; /* for messages */
    uint32_t unit;
    bool is_fortran;
    const char *text, *original; /* not ended by NUL; only Fortran has the second */
    size_t size, original_size;
} hr_gimple_dump;

/* Appends the routines. The unit's typedefs and symbols must be in `code` already. Any statement
 * that is not understood is a failure. */
bool hr_gimple_read(const hr_gimple_dump *dump, hr_code *code, hr_error *error);

#endif
