/* Tells the wrappers of each library, once it is relocated and before its constructors run. No two
 * threads are told at once, and dlerror has nothing to lose then. Only under glibc. */
#ifndef HR_WRAP_LOADS_H
#define HR_WRAP_LOADS_H

#include "wrap/libraries.h"
#include "wrap/stream.h"

/* Whether it came with the program, and so is in the global scope and is never unloaded. */
HR_EXPORT bool hr_library_is_initial(const hr_library *library);

/* The wrappers define these. */
HR_EXPORT __attribute__((weak)) void hr_mpi_library_note(const hr_library *library);
HR_EXPORT __attribute__((weak)) void hr_gomp_library_note(const hr_library *library);

#endif
