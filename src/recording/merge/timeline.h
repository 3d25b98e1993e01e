/* Puts the processes of a trace on one time line. */
#ifndef HR_RECORDING_MERGE_TIMELINE_H
#define HR_RECORDING_MERGE_TIMELINE_H

#include "recording/recording.h"

/* Gives the processes that were read from files their clocks, from their own readings and the
 * recording's hosts, and puts them in the order that trace.h states. If the command started several
 * MPI jobs, only the first keeps its ranks. It may be called again. */
void hr_timeline_settle(hr_recording *recording);

#endif
