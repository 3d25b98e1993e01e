/* Relates the clocks of a job's hosts by what the program itself did: a message is received after
 * it was sent, and no rank leaves a barrier before all have entered it. */
#ifndef HR_RECORDING_MERGE_CLOCK_OFFSETS_H
#define HR_RECORDING_MERGE_CLOCK_OFFSETS_H

#include "recording/recording.h"

/* Corrects the hosts from which the trace's processes got their clocks, which are then out of date.
 * A host that exchanged nothing with the others stays as it is. */
void hr_clock_offsets_fit(const hr_trace *trace, hr_host *hosts, size_t host_count);

#endif
