/* The ways from native code into the cache: the constructor, the loader's breakpoint, and the C
 * library calls that change threads, signals or mappings. A wrapper only jumps to the real
 * function's translation, where the system calls are seen as they are anywhere else. It adds
 * no frame to the stack. */

#include "runtime/x86_64/wrapped.h"

/* Applies a macro to each wrapped call, and to when it enters the cache. */
.macro each_call action
    .irp name, pthread_create, thrd_create, pthread_cancel, clone, fork, _Fork, vfork, daemon, forkpty
        \action \name, HR_ENTERS_ALWAYS
    .endr
    .irp name, execve, execv, execvp, execvpe, execl, execle, execlp, fexecve, posix_spawn
        \action \name, HR_ENTERS_ALWAYS
    .endr
    .irp name, posix_spawnp, system, popen, _exit, _Exit, mprotect, pkey_mprotect, prctl
        \action \name, HR_ENTERS_ALWAYS
    .endr
    .irp name, sigaction, __sigaction, signal, bsd_signal, sysv_signal, __sysv_signal, sigset
        \action \name, HR_ENTERS_ALWAYS
    .endr
    .irp name, sigignore, sighold, sigrelse, sigblock, sigsetmask, sigprocmask, pthread_sigmask
        \action \name, HR_ENTERS_ALWAYS
    .endr
    .irp name, sigaltstack, sigsuspend, sigwait, sigwaitinfo, sigtimedwait, signalfd
        \action \name, HR_ENTERS_ALWAYS
    .endr
    .irp name, mmap, mmap64, munmap, mremap
        \action \name, HR_ENTERS_IF_COUNTING
    .endr
    \action syscall, HR_ENTERS_IF_WATCHED
    \action ppoll, 4
    \action __ppoll_chk, 4
    \action epoll_pwait, 5
    \action epoll_pwait2, 5
    \action pselect, 6
.endm

.macro row name, enters
.Lcall_\name:
    .quad .Lname_\name, 0, .Lwrapper_\name, \enters, 0
.endm

.macro text name, enters
.Lname_\name:
    .asciz "\name"
.endm

/* With room for a library such as UCX to write a jump over it. */
.macro wrapper name, enters
    .globl \name
    .type \name, @function
    .balign 32
\name:
.Lwrapper_\name:
    lea .Lcall_\name(%rip), %r11
    jmp hand_over
    .size \name, . - \name
.endm

.macro push_all names:vararg
    .irp name, \names
        push %\name
        .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro pop_all names:vararg
    .irp name, \names
        pop %\name
        .cfi_adjust_cfa_offset -8
    .endr
.endm

    .section .data
    .balign 8
    .globl hr_wrapped_calls
    .hidden hr_wrapped_calls
hr_wrapped_calls:
    each_call row
    .quad 0, 0, 0, 0, 0

    .section .rodata
    each_call text

    .text
    .cfi_startproc
    each_call wrapper

    .balign 32
hand_over:
    push_all rax, r9, r8, rcx, rdx, rsi, rdi
    mov %rsp, %rsi
    mov %r11, %rdi
    call hr_wrapped_resolve
    mov %rax, %r11
    test %rdx, %rdx
    pop_all rdi, rsi, rdx, rcx, r8, r9, rax
    jnz hr_enter_at_r11
    jmp *%r11

constructor:
    lea hr_runtime_start(%rip), %rax
    jmp 1f
    .globl hr_loader_entry, hr_destructor
    .hidden hr_loader_entry, hr_destructor
hr_loader_entry:
    lea hr_mappings_hear_loader(%rip), %rax
    jmp 1f
hr_destructor:
    lea hr_runtime_stop(%rip), %rax
1:  push_all rax
    call *%rax
    pop_all rcx
    test %al, %al
    jnz 2f
    ret
2:  pop %r11
    .cfi_adjust_cfa_offset -8
    .cfi_register rip, r11
    jmp hr_enter_at_r11
    .cfi_endproc

    .section .init_array, "aw"
    .balign 8
    .quad constructor
    .section .fini_array, "aw"
    .balign 8
    .quad hr_destructor

    .section .note.GNU-stack, "", @progbits
