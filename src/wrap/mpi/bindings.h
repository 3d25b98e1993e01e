/* Puts the wrappers between the program and MPI. They export none of MPI's names, so the loader
 * binds every reference as it would without them. A slot that it has bound, or will bind at the
 * first call, then gets the address of a thunk in entries.S, which has a binding of its own. */
#ifndef HR_WRAP_MPI_BINDINGS_H
#define HR_WRAP_MPI_BINDINGS_H

#define HR_MPI_BINDINGS 8192
#define HR_MPI_BINDING_BYTES 32
#ifdef __x86_64__
#define HR_MPI_THUNK_BYTES 16
#else
#define HR_MPI_THUNK_BYTES 32 /* the second half leads to the loader */
#endif

#ifndef __ASSEMBLER__
#include "wrap/libraries.h"
#include "wrap/mpi/call.h"

typedef enum {
    HR_MPI_ROUTE_UNKNOWN,
    HR_MPI_ROUTE_RECORDED,  /* to the MPI that is recorded, or to a profiling layer on it */
    HR_MPI_ROUTE_FORWARDED, /* to a Fortran binding, to stubs, or to anything else */
} hr_mpi_route;

/* entries.S reads the first three. */
typedef struct {
    hr_word_function *next; /* what the program would have reached */
    uintptr_t *lazy_slot;   /* the one slot that it serves, if the loader had yet to bind that */
    uintptr_t lazy_code;    /* what that held */
    uint16_t number;        /* an hr_mpi_call */
    uint8_t form;           /* of its name */
    bool is_fortran, large, has_many;
    uint8_t route;
} hr_mpi_binding;

_Static_assert(sizeof(hr_mpi_binding) == HR_MPI_BINDING_BYTES, "as entries.S has it");

extern hr_mpi_binding hr_mpi_bindings[HR_MPI_BINDINGS] __attribute__((visibility("hidden")));

bool hr_mpi_binding_is_bound(const hr_mpi_binding *binding);

/* Whether the library that the call will reach passes the test. Where the loader has yet to choose
 * among several, the caller or all of them must pass. */
bool hr_mpi_binding_reaches(const hr_mpi_binding *binding, hr_library_test *test,
                            const void *argument);
#endif

#endif
