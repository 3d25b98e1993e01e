/* The exact work that a thread has done so far, cheap enough to read at every region's bounds.
 *
 * A fragment's work is a weighted sum of its counters. While the meter runs, each way into a
 * fragment sets a flag, so a reading adds up only the fragments that ran since the last. */
#ifndef HR_RUNTIME_WORK_METER_H
#define HR_RUNTIME_WORK_METER_H

#include "runtime/thread.h"

/* Modulo 2^64, so only differences have a meaning. */
typedef struct {
    uint64_t flops, bytes, instructions;
} hr_work_done;

static inline void hr_work_done_add(hr_work_done *sum, hr_work_done part, uint64_t times)
{
    sum->flops += part.flops * times;
    sum->bytes += part.bytes * times;
    sum->instructions += part.instructions * times;
}

/* Starts it, at the cost of translating all code again. Needs the lock. */
void hr_meter_start(void);
void hr_meter_forget(void);

/* For the emitter: takes note of the graph, whose counters start here; and emits the flags of one
 * way into it. Neither does anything before the meter starts. They need the lock. */
bool hr_meter_add_graph(uint32_t first_counter);
void hr_meter_emit_entry(void);

/* Adds what the calling thread has done since it last asked. It must be outside any fragment. */
void hr_meter_advance(const hr_thread *thread, hr_work_done *done);

/* What those calls would add up to, for any thread; slow. Needs the lock. */
hr_work_done hr_meter_total(const hr_thread *thread);

#endif
