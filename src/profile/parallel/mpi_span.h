/* The ranks of a trace, and the span of time over which they are analysed. */
#ifndef HR_PROFILE_PARALLEL_MPI_SPAN_H
#define HR_PROFILE_PARALLEL_MPI_SPAN_H

#include "profile/parallel/windows.h"
#include "recording/recording.h"

typedef struct {
    const hr_trace_process *process; /* NULL if the rank is missing */
    /* The thread that stands for the rank: the main one, unless it leaves MPI to others. */
    const hr_trace_thread *principal;
    double start_ns, end_ns; /* a dead rank ends with its last event */
    double principal_ns;     /* that this thread spent in MPI */
    double others_ns;        /* and all the rest */
    double calls;
} hr_span_rank;

/* Times count from origin_ns, the first return of MPI_Init on the run's time line. */
typedef struct {
    uint32_t count, missing;
    hr_span_rank *ranks;
    double origin_ns;
    double length_ns;
    double whole_ns;    /* until the first gap in any rank's events */
    double kept_ns;     /* of the traced time, how much has events */
    double traced_ns;   /* what those stand for: the whole length, or else just whole_ns */
    hr_windows windows; /* empty unless they are a sample of the whole length */
    double event_bytes;
    const hr_event_site *sites; /* the recording's */
} hr_mpi_span;

hr_mpi_span hr_mpi_span_find(const hr_recording *recording);
void hr_mpi_span_free(hr_mpi_span *span);

/* Whether a tally is of a call that can lie within the span. */
bool hr_tally_is_within_span(const hr_event_tally *tally);

#endif
