/* Every name of every call in trace/mpi_calls.h. Each passes its words and its number << 3 | its
 * form to hr_mpi_enter(). The forms are those of entry.c, in order.
 *
 * The names have a hidden version, so that dlsym finds what it would without them. */

    .text
.macro entry name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
    mov $.Lentry, %r11d
    jmp hr_mpi_words_push
    .cfi_endproc
    .size \name, . - \name
    .symver \name, \name@HEADROOM, remove
    .set .Lentry, .Lentry + 1
.endm

.macro entries name, fortran
    entry MPI_\name
    entry PMPI_\name
    entry MPI_\name\()_c
    entry PMPI_\name\()_c
    entry mpi_\fortran\()_
    entry mpi_\fortran\()_f08_
    entry mpi_\fortran\()_f08ts_
    entry mpi_\fortran\()_f08ts_large_
.endm

    .globl hr_mpi_entries_start, hr_mpi_entries_end
    .hidden hr_mpi_entries_start, hr_mpi_entries_end
    .set .Lentry, 0
hr_mpi_entries_start:
#define HR_CALL(name, fortran, action, arguments) entries name, fortran
#include "trace/mpi_calls.h"
hr_mpi_entries_end:

    .type hr_mpi_words_push, @function
hr_mpi_words_push:
    .cfi_startproc
    mov hr_mpi_thread@gottpoff(%rip), %r10
    mov (%rsp), %rax
    cmp %fs:(%r10), %rax
    jne 1f
    cmp %fs:8(%r10), %r11
    jne 1f
    jmp *%fs:16(%r10)
1:
    .irp word, %r9, %r8, %rcx, %rdx, %rsi, %rdi, $0
    push \word
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rsp, %rdi
    mov %r11d, %esi
    call hr_mpi_enter
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    .cfi_endproc
    .size hr_mpi_words_push, . - hr_mpi_words_push

    .section .note.GNU-stack, "", @progbits
