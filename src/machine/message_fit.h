/* From the times of messages to a piecewise linear cost. In both functions the times are of one
 * route, above 0, and by strictly rising size. The work grows with the cube of their number. */
#ifndef HR_MACHINE_MESSAGE_FIT_H
#define HR_MACHINE_MESSAGE_FIT_H

#include "machine/parallel.h"

/* Appends the pieces that have the least relative error, given a penalty for each piece. They need
 * not meet: the time jumps where the protocol changes. The first starts at 0 bytes. */
void hr_message_fit(const hr_message_time *times, size_t count, hr_message_pieces *pieces);

/* Inserts a size, with an unknown time, into the middle of each gap in which the fit changes piece,
 * unless the gap is under 3% or 8 bytes. Returns how many. */
size_t hr_message_sizes_refine(hr_message_times *times);

#endif
