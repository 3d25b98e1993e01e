/* From the linker's name for a function to the programmer's. */
#ifndef HR_LAUNCH_SYMBOLS_DEMANGLE_H
#define HR_LAUNCH_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Whether the name reads differently if its function is Fortran, as `dgemm_` does. */
bool hr_name_may_be_fortran(const char *name);

/* Reads C++, Rust and gfortran's names, and drops parameter lists, symbol versions and the suffixes
 * of a compiler's clones. An OpenMP region keeps its suffix. `fortran_program` is NULL unless the
 * function is Fortran, and then what to call MAIN__. The result is to be freed. */
char *hr_demangle(const char *name, const char *fortran_program);

#endif
