/* What the files of the OTF2 writer share. */
#ifndef HR_PROFILE_VIEW_OTF2_ARCHIVE_H
#define HR_PROFILE_VIEW_OTF2_ARCHIVE_H

#include "profile/view/otf2/otf2_trace.h"

#include <otf2/otf2.h>

/* Regions are the MPI calls, these, and then one for each site, as a parallel region. */
enum { HR_OTF2_PROGRAM = HR_MPI_CALLS, HR_OTF2_POLLING, HR_OTF2_NO_SITE, HR_OTF2_SITES };
enum { HR_OTF2_SITE_ATTRIBUTE };

/* A process's group is its rank or, without one, comes after the ranks. */
typedef struct {
    uint32_t group, thread, host;
    uint64_t events;
} hr_otf2_location;

typedef struct {
    const hr_recording *recording;
    const hr_replayed *replayed;
    OTF2_Archive *file;
    HR_ARRAY(hr_otf2_location) locations; /* by group, each with its main thread first */
    HR_ARRAY(const hr_trace_communicator *) communicators;
    hr_table communicator_numbers;
    bool *is_region; /* by site */
    uint64_t end_ns;
} hr_otf2_archive;

static inline OTF2_LocationRef hr_otf2_location_id(hr_otf2_location location)
{
    return (uint64_t)location.thread << 32 | location.group;
}

/* `process` is NULL for a missing rank. */
void hr_otf2_write_events(hr_otf2_archive *archive, const hr_trace_process *process,
                          uint32_t group);
void hr_otf2_write_definitions(const hr_otf2_archive *archive);

/* The number of a communicator in the archive, to which it is added if it is new. */
OTF2_CommRef hr_otf2_communicator(hr_otf2_archive *archive, const hr_trace_communicator *members);

OTF2_CollectiveOp hr_otf2_operation(hr_mpi_call call, hr_mpi_action action);

#endif
