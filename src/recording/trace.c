#include "recording/trace.h"

#include "wire/queued.h"

#include <stdlib.h>

uint32_t hr_trace_member(const hr_trace_communicator *communicator, uint32_t index)
{
    for (size_t i = 0; i < communicator->run_count; i++) {
        hr_mpi_rank_run run = communicator->runs[i];
        if (index < run.count)
            return run.first < 0 ? HR_NO_RANK : (uint32_t)run.first + index * (uint32_t)run.step;
        index -= run.count;
    }
    return HR_NO_RANK;
}

typedef struct {
    hr_table_key key;
    uint32_t count;
} serial_count;

uint32_t hr_trace_serial(hr_table *counts, const hr_event *event)
{
    enum { COLLECTIVES, SENT, RECEIVED = SENT + HR_MPI_TAG_LANES };
    const uint64_t *values = event->values;
    hr_mpi_action action = hr_mpi_action_of(event->kind);
    uint64_t peer = values[HR_MPI_PEER], lane = hr_mpi_tag_lane(values[HR_MPI_TAG]);
    serial_count *own;
    if (hr_action_is_collective(action))
        own = HR_TABLE_AT(serial_count, *counts, values[HR_MPI_COMMUNICATOR], COLLECTIVES);
    else if (peer && action == HR_MPI_SEND)
        own = HR_TABLE_AT(serial_count, *counts, peer, SENT + lane);
    else if (peer && hr_action_finds_message(action))
        own = HR_TABLE_AT(serial_count, *counts, peer, RECEIVED + lane);
    else
        return 0;
    uint32_t serial = values[HR_MPI_SERIAL] ? (uint32_t)values[HR_MPI_SERIAL] : own->count + 1;
    if (action != HR_MPI_PROBE)
        own->count = serial;
    return serial;
}

double hr_trace_launcher_wait_s(const hr_trace_process *process)
{
    double wait_ns = 0;
    HR_EACH (thread, process->threads)
        for (size_t i = 0; i < thread->tally_count; i++)
            if (thread->tallies[i].kind == HR_TALLY_QUEUED)
                wait_ns += (double)thread->tallies[i].sums[HR_QUEUED_FOR_LAUNCHER];
    return wait_ns / 1e9;
}

void hr_trace_truncate(hr_trace *trace, size_t count)
{
    while (trace->processes.count > count) {
        hr_trace_process *process = &trace->processes.items[--trace->processes.count];
        free(process->threads.items);
        free(process->communicators.items);
        free(process->sites.items);
        free(process->gaps.items);
    }
}

void hr_trace_free(hr_trace *trace)
{
    hr_trace_truncate(trace, 0);
    HR_EACH (file, trace->files)
        hr_file_unmap(file);
    free(trace->processes.items);
    free(trace->files.items);
    *trace = (hr_trace){0};
}
