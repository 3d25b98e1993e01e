/* How many bytes of events a process may still write, and when. All but the first function need
 * the stream writer's lock.
 *
 * Half of the budget is spent freely. From then on time is cut into slots, which grow with the run,
 * and each slot gets a share of what is left. Events are kept from the start of a slot until its
 * share is spent, and the rest of the slot is a gap. Slots lie on a grid of the time of day, so all
 * ranks keep the same stretches without telling each other. */
#ifndef HR_WRAP_BUDGET_H
#define HR_WRAP_BUDGET_H

#include "wire/event_file.h"

/* Whether an event that ends at this moment is known to fall in a gap. */
bool hr_budget_is_paused(uint64_t ticks);

void hr_budget_open(hr_events_process *record);

/* The size of a thread's next piece of events, `wanted_bytes` while there is plenty; 0 in a gap. */
size_t hr_budget_grant(size_t wanted_bytes, uint32_t threads, uint64_t ticks);

/* For a record that later events need, so also in a gap. False if there is no room. */
bool hr_budget_take(size_t bytes);

/* No event is kept from this moment on. */
void hr_budget_end(uint64_t ticks);

#endif
