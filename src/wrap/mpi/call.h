/* One call of MPI, on its way from the library that every program preloads (entry.c) to the one
 * that knows this MPI's ABI (abi/).
 *
 * Every argument of these calls is an integer or a pointer, so one piece of code passes on all of
 * them, as words. The upper half of a word that holds an int is undefined. */
#ifndef HR_WRAP_MPI_CALL_H
#define HR_WRAP_MPI_CALL_H

#include "wrap/stream.h"

#include <unwind.h>

/* The words of a call as they lie on the stack: a zero, the arguments from registers, the
 * return address, and the other arguments. */
#ifdef __x86_64__
enum { HR_WORD_REGISTERS = 6 };
#else
enum { HR_WORD_REGISTERS = 8 };
#endif
enum { HR_WORD_RETURN = HR_WORD_REGISTERS + 1, HR_FEW_ARGUMENTS = 6 };

/* The word that holds an argument, counted from 0. */
static inline size_t hr_word_of(size_t argument)
{
    return argument + (argument < HR_WORD_REGISTERS ? 1 : 2);
}

typedef uintptr_t hr_word_function(uintptr_t, ...);

typedef struct {
    uintptr_t *words;
    hr_word_function *next; /* the definition that the program would have reached */
    uintptr_t site;
    hr_mpi_call number;
    uint32_t binding; /* its index */
    bool large;       /* its counts are MPI_Count, as in MPI_Send_c */
    bool has_many;    /* more than HR_FEW_ARGUMENTS */
} hr_wrapped_call;

/* A call that this thread is in. */
typedef struct {
    const uintptr_t *return_slot; /* NULL for none */
    uintptr_t return_address;
} hr_call_mark;

/* Defines a personality routine, which clears a mark as an exception or a cancellation passes
 * through a function that names it with HR_UNWINDS_BY. A cleanup attribute would need libgcc_s. */
#define HR_UNWINDER(name, mark)                                                                    \
    __attribute__((used)) _Unwind_Reason_Code name(int version, _Unwind_Action actions)            \
    {                                                                                              \
        (void)version;                                                                             \
        if (actions & _UA_CLEANUP_PHASE)                                                           \
            (mark).return_slot = NULL;                                                             \
        return _URC_CONTINUE_UNWIND;                                                               \
    }
#define HR_UNWINDS_BY(name) __asm__(".cfi_personality 0x1b, " #name) /* a 32-bit offset */

enum { HR_RECORDER_THREAD_WORDS = 28 };

/* entries.S reads the first three. */
typedef struct {
    /* A call with this return address and binding goes straight to `shortcut`. */
    uintptr_t shortcut_return;
    uintptr_t shortcut_binding;
    uintptr_t (*shortcut)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    hr_call_mark recorded;  /* the calls that MPI or a profiling layer makes in it are its own */
    hr_call_mark forwarded; /* it gives its site to the calls that are made in it */
    /* Thread-local data of a library from dlopen is slow, or takes from the program's share. */
    uint64_t recorder[HR_RECORDER_THREAD_WORDS];
} hr_mpi_thread_state;

HR_EXPORT extern HR_THREAD_LOCAL hr_mpi_thread_state hr_mpi_thread;

/* These words are more than any call has, Fortran's hidden lengths included. */
static inline uintptr_t hr_wrapped_call_pass(const hr_wrapped_call *call)
{
    const uintptr_t *w = call->words;
    if (!call->has_many)
        return call->next(w[1], w[2], w[3], w[4], w[5], w[6]);
    return call->next(w[1], w[2], w[3], w[4], w[5], w[6], w[hr_word_of(6)], w[hr_word_of(7)], w[10],
                      w[11], w[12], w[13], w[14], w[15]);
}

/* Makes the call and records it. The one symbol of an ABI's library. */
typedef int hr_mpi_recorder(const hr_wrapped_call *call);
#define HR_MPI_RECORDER "hr_mpi_record"

#endif
