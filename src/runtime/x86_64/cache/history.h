/* What the plain fragments have counted so far, which shapes the hot ones. Needs the lock. */
#ifndef HR_RUNTIME_X86_64_CACHE_HISTORY_H
#define HR_RUNTIME_X86_64_CACHE_HISTORY_H

#include "runtime/thread.h"
#include "runtime/x86_64/cache/cache.h"
#include "runtime/x86_64/cache/graph.h"

typedef struct {
    uint64_t runs;
    uint64_t taken;        /* of a branch */
    uintptr_t sole_target; /* of an indirect jump or call that has had only one, else 0 */
} hr_history;

/* Draws on this thread and a few others: all of them would take too long. */
void hr_history_use(const hr_thread *thread);

uint64_t hr_history_entries(const hr_entry *entry);

/* Of the node's last instruction. */
hr_history hr_history_of(const hr_node *node);

#endif
