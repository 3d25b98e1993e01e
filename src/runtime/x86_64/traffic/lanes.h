/* Samples how many lanes AVX-512's masks leave active. */
#ifndef HR_RUNTIME_X86_64_TRAFFIC_LANES_H
#define HR_RUNTIME_X86_64_TRAFFIC_LANES_H

#include "runtime/thread.h"

#include <ucontext.h>

/* Notes the active lanes (wire/reuse.h) of the masked arithmetic near `pc`, as far as the masks in
 * the signal's frame are the ones that it uses. It needs the lock. */
void hr_lanes_sample(hr_thread *thread, uintptr_t pc, const ucontext_t *context);

#endif
