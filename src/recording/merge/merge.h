/* From many processes and ranks to one recording. This adds up the rows that their files have in
 * common. job.h joins the ranks' outcomes; clock_offsets.h and timeline.h, their clocks. */
#ifndef HR_RECORDING_MERGE_MERGE_H
#define HR_RECORDING_MERGE_MERGE_H

#include "recording/recording.h"

/* Puts blocks, edges and samples in the order and form that recording.h states: overlapping blocks
 * are split, and equal entries are summed. It may be called again after more are added. */
void hr_recording_merge(hr_recording *recording);

#endif
