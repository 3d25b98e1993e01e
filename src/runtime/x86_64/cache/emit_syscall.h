#ifndef HR_RUNTIME_X86_64_CACHE_EMIT_SYSCALL_H
#define HR_RUNTIME_X86_64_CACHE_EMIT_SYSCALL_H

#include "runtime/x86_64/cache/graph.h"

enum { HR_SYSCALL_CODE_BYTES = 448, HR_SYSCALL_MARKS = 16 };

/* Emits the `syscall` that ends the node. The program always makes a call that may block itself,
 * from here, with its own signal mask. */
void hr_emit_syscall(const hr_node *node);

#endif
