/* Where a thread's state lies behind gs. Shared by C and assembly. */
#ifndef HR_RUNTIME_OFFSETS_H
#define HR_RUNTIME_OFFSETS_H

#define HR_GS_SPILL_RCX 0
#define HR_GS_SPILL_R11 8
#define HR_GS_SPILL_FAR 16
#define HR_GS_LOOP_START 24
#define HR_GS_TARGET 32
#define HR_GS_STUB 40
#define HR_GS_NEXT 48
#define HR_GS_ENTER 56
#define HR_GS_STACK 64
#define HR_GS_MASK 72
#define HR_GS_FLAGS 80
#define HR_GS_SELF 88
#define HR_GS_REGISTERS 96
#define HR_GS_NEXT_ACCESS 224
#define HR_GS_GATE 232
#define HR_GS_CALL_NUMBER 240
#define HR_GS_LEAVE_CALL 248
#define HR_GS_COUNTERS 4096

/* Words of a signal's context that the kernel leaves unused. They keep the program's signal stack,
 * its restorer, and the thread's hidden mask. */
#define HR_CONTEXT_SIGNAL_STACK 256
#define HR_CONTEXT_RESTORER 280
#define HR_CONTEXT_HIDDEN_MASK 288

#endif
