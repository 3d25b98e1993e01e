#include "recording/trace.h"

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

void hr_trace_truncate(hr_trace *trace, size_t count)
{
    while (trace->processes.count > count) {
        hr_trace_process *process = &trace->processes.items[--trace->processes.count];
        free(process->threads.items);
        free(process->communicators.items);
        free(process->sites.items);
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
