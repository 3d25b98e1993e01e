#ifndef HR_RUNTIME_X86_64_CACHE_TARGETS_H
#define HR_RUNTIME_X86_64_CACHE_TARGETS_H

#include "runtime/thread.h"

/* After the graph's fragment in the live file, tells how to learn where its indirect calls and
 * jumps go. Needs the lock. */
void hr_targets_log(void);

/* From the dispatcher, for an indirect transfer that found no translation. Needs the lock. */
void hr_arrival_log(const hr_thread *thread, uintptr_t pc);

#endif
