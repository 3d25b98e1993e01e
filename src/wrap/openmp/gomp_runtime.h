/* Finds the runtime that a caller would have reached without the wrappers. A process may hold
 * several, loaded at any time and under any name, as Python's extensions each bring their own. */
#ifndef HR_WRAP_OPENMP_GOMP_RUNTIME_H
#define HR_WRAP_OPENMP_GOMP_RUNTIME_H

#include "wrap/openmp/gomp_calls.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct hr_gomp {
    _Alignas(128) struct hr_gomp *next; /* all threads read it, so it shares no cache line */
    uintptr_t start;                    /* of its library */
    bool is_llvm;   /* LLVM's and Intel's have these entry points too, and report through OMPT */
    bool has_layer; /* a library of the user's takes some of the calls first */
    void *calls[HR_GOMP_CALL_COUNT];
} hr_gomp;

/* The runtime of the code at this address. Code that has none, as the caller of a function that
 * ends in a jump to a wrapper may, gets that of the region around it, or else any. */
const hr_gomp *hr_gomp_of(const void *code);

/* The same for code that calls LLVM's own entry points. */
const hr_gomp *hr_gomp_llvm_of(const void *code);

/* That of the region around the calling thread, or NULL. Each library of wrappers defines it. */
const hr_gomp *hr_gomp_enclosing(void);

#endif
