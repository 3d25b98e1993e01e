/* The code that a logged fragment has beyond a plain one: it writes the address of each access into
 * its thread's buffer. All of this needs the lock. */
#ifndef HR_RUNTIME_X86_64_TRAFFIC_LOGGING_H
#define HR_RUNTIME_X86_64_TRAFFIC_LOGGING_H

#include "runtime/x86_64/cache/arena.h"

/* A buffer is twice this long. The second half has a nonzero byte opposite each record from which
 * on there may be no room for a fragment's accesses. */
enum { HR_LOG_BYTES = 128 << 10, HR_LOG_MARGIN_BYTES = 32 << 10 };

/* What logging may add for each byte of the program's code. */
enum { HR_LOG_CODE_BYTES = 80, HR_LOG_MARKS = 8 };

/* Leaves for the dispatcher if the buffer is nearly full. It stands before a fragment's entry. */
void hr_logging_emit_check(uintptr_t pc);

/* As hr_asm_copy. With `then_repeats`, the `rep` instruction at `end` is logged too. */
void hr_logging_emit_copy(const hr_module *module, hr_mark state, uintptr_t end, bool then_repeats);

#endif
