/* The thunks of bindings.h. Each passes its call's words and its own index to hr_mpi_enter(). */
#include "wrap/mpi/bindings.h"

    .text
    .globl hr_mpi_thunks
    .hidden hr_mpi_thunks
    .type hr_mpi_thunks, @function
    .balign HR_MPI_THUNK_BYTES
hr_mpi_thunks:
    .cfi_startproc
    .set .Lindex, 0
    .rept HR_MPI_BINDINGS
#ifdef __x86_64__
    endbr64
    mov $.Lindex, %r11d
    jmp hr_mpi_words_push
#else
    hint 34 /* bti c */
    mov w9, .Lindex
    b hr_mpi_words_push
    .balign HR_MPI_THUNK_BYTES / 2
    hint 34
    mov w9, .Lindex
    b .Lloader_enter
#endif
    .balign HR_MPI_THUNK_BYTES
    .set .Lindex, .Lindex + 1
    .endr
#ifndef __x86_64__
.Lloader_enter: /* which knows the slot by its address in x16 */
    adrp x10, hr_mpi_bindings
    add x10, x10, :lo12:hr_mpi_bindings
    mov w11, HR_MPI_BINDING_BYTES
    umaddl x10, w9, w11, x10
    ldp x16, x17, [x10, 8]
    br x17
#endif
    .cfi_endproc
    .size hr_mpi_thunks, . - hr_mpi_thunks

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
