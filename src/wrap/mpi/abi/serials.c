/* Counts messages and collectives, so that those after a gap in the events can be matched. */
#include "wrap/mpi/abi/recorder.h"

#include <stdlib.h>

typedef struct {
    uint32_t sent[HR_MPI_TAG_LANES], received[HR_MPI_TAG_LANES];
} peer_counts;

static peer_counts *peers; /* by rank in MPI_COMM_WORLD */
static const hr_events_process *process;

void hr_serials_start(void)
{
    process = hr_stream_process();
    peers = calloc(process->ranks, sizeof *peers);
}

static uint32_t *count_find(hr_communicator *on, hr_mpi_action action, const uint64_t *values)
{
    if (hr_action_is_collective(action))
        return on ? &on->collectives : NULL;
    if (!values[HR_MPI_PEER] || !peers)
        return NULL;
    peer_counts *peer = &peers[values[HR_MPI_PEER] - 1];
    unsigned lane = hr_mpi_tag_lane(values[HR_MPI_TAG]);
    if (action == HR_MPI_SEND)
        return &peer->sent[lane];
    return hr_action_finds_message(action) ? &peer->received[lane] : NULL;
}

inline __attribute__((always_inline)) void hr_serial_note(hr_communicator *on, hr_mpi_action action,
                                                          uint64_t *values)
{
    uint32_t *count = count_find(on, action, values), serial;
    if (!count)
        return;
    if (action == HR_MPI_PROBE)
        serial = *count + 1;
    else
        serial = hr_handles_shared ? __atomic_add_fetch(count, 1, __ATOMIC_RELAXED) : ++*count;
    if (__atomic_load_n(&process->cut_ticks, __ATOMIC_RELAXED))
        values[HR_MPI_SERIAL] = serial;
}
