/* Every name of every call in wire/mpi_calls.h. Each passes its words and its number << 3 | its
 * form to hr_mpi_enter(). The forms are those of entry.c, in order.
 *
 * The names have a hidden version, so that dlsym finds what it would without them. */

    .text
.macro entry name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
#ifdef __x86_64__
    endbr64
    mov $.Lentry, %r11d
    jmp hr_mpi_words_push
#else
    hint 34 /* bti c */
    mov w9, .Lentry
    b hr_mpi_words_push
#endif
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
#include "wire/mpi_calls.h"
hr_mpi_entries_end:

    .type hr_mpi_words_push, @function
hr_mpi_words_push:
    .cfi_startproc
#ifdef __x86_64__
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
#else
    adrp x10, :gottprel:hr_mpi_thread
    ldr x10, [x10, :gottprel_lo12:hr_mpi_thread]
    mrs x11, tpidr_el0
    add x10, x10, x11
    ldp x11, x12, [x10]
    cmp x11, x30
    ccmp x12, x9, 0, eq
    b.ne 1f
    ldr x16, [x10, 16]
    br x16
1:  stp xzr, x0, [sp, -80]!
    .cfi_adjust_cfa_offset 80
    stp x1, x2, [sp, 16]
    stp x3, x4, [sp, 32]
    stp x5, x6, [sp, 48]
    stp x7, x30, [sp, 64]
    .cfi_rel_offset x30, 72
    mov x0, sp
    mov w1, w9
    bl hr_mpi_enter
    ldr x30, [sp, 72]
    .cfi_restore x30
    add sp, sp, 80
    .cfi_adjust_cfa_offset -80
    ret
#endif
    .cfi_endproc
    .size hr_mpi_words_push, . - hr_mpi_words_push

    .section .note.GNU-stack, "", @progbits
