/* Transfers that compilers seldom write. Each routine takes a count in rdi and a tally in xmm0,
 * adds xmm1 to the tally once a FLOP, and returns it. See control.c. */
#include "asm_function.inc"

#define FLOP addsd %xmm1, %xmm0

function prefixed
1:  lea 2f(%rip), %rax
    notrack jmp *%rax
2:  endbr64
    bnd call 4f
    lea 5f(%rip), %rax
    notrack call *%rax
    bnd jmp 3f
3:  dec %rdi
    bnd jnz 1b
    rep ret
4:  FLOP
    bnd ret
5:  FLOP
    rep ret
end_function prefixed

/* Calls that never return, and returns that no call matches. */
function unmatched
1:  call 2f
2:  pop %rax
    lea 2b(%rip), %rdx
    cmp %rax, %rdx
    jne 9f
    lea 3f(%rip), %rax
    push %rax
    ret
3:  push %rax
    call 6f
    call 7f
    FLOP /* skipped on odd trips */
    lea 4f(%rip), %rax
    call 8f
9:  ud2
4:  call 10f
    dec %rdi
    jnz 1b
    ret
6:  FLOP
    ret $8
7:  test $1, %dil
    jz 71f
    addq $4, (%rsp)
71: ret
8:  mov %rax, (%rsp) /* a retpoline */
    ret
10: call 11f /* returns past its caller */
    ud2
11: FLOP
    add $8, %rsp
    ret
end_function unmatched

/* The same bytes are two instructions, depending on where they are entered. */
function overlapping
1:  test $1, %dil
    jz 2f + 1
2:  .byte 0xb8 /* mov $imm32, %eax */
    FLOP
    dec %rdi
    jnz 1b
    ret
end_function overlapping

/* Operands that the stack pointer addresses, which the call itself moves. */
function through_stack
    lea 3f(%rip), %rax
    lea 2f(%rip), %rdx
1:  mov %rax, -8(%rsp)
    call *-8(%rsp)
    mov %rdx, -16(%rsp)
    jmp *-16(%rsp)
2:  dec %rdi
    jnz 1b
    ret
3:  FLOP
    ret
end_function through_stack

/* Tight loops whose trips are easy to misread from their registers. */
function inductions
1:  mov $0xfffffff0, %eax /* wraps round 32 bits */
2:  FLOP
    add $1, %eax
    cmp $13, %eax
    jne 2b
    movabs $0x700000009, %rax /* its upper half is cleared by the first step */
3:  FLOP
    dec %eax
    jnz 3b
    mov $7, %al /* wraps round 8 bits several times */
4:  FLOP
    add $37, %al
    jnz 4b
    mov $100, %ecx /* counts down by a step that does not divide */
5:  FLOP
    sub $7, %rcx
    jg 5b
    xor %eax, %eax /* steps twice a trip */
6:  inc %rax
    FLOP
    add $2, %rax
    cmp $60, %rax
    jb 6b
    mov $11, %ecx
7:  FLOP
    loop 7b
    xor %eax, %eax /* is entered in the middle and left from the middle */
    mov %edi, %edx
    and $15, %edx
    jmp 81f
8:  FLOP
81: cmp %edx, %eax
    je 9f
    FLOP
    inc %eax
    jmp 8b
9:  dec %rdi
    jnz 1b
    ret
end_function inductions

/* Short loops of unpredictable length, so that signals land on their ways in and out. */
function countdowns
    mov $1, %edx
1:  imul $1664525, %edx, %edx
    add $1013904223, %edx
    mov %edx, %eax
    shr $27, %eax
    inc %eax
2:  FLOP
    FLOP
    add $-1, %eax
    jne 2b
    dec %rdi
    jnz 1b
    ret
end_function countdowns
