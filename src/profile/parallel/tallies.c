/* What the tallies say. They are exact, whatever the events had room for. */
#include "base/sort.h"
#include "profile/parallel/parts.h"

#include <math.h>
#include <string.h>

static void volume_add(hr_volume *volume, const hr_event_tally *tally)
{
    volume->messages += (double)tally->sums[HR_SUM_CALLS];
    volume->bytes += (double)tally->sums[HR_SUM_SENT_BYTES];
}

static void messages_add(hr_matrix *matrix, const hr_mpi_span *span, uint32_t from,
                         const hr_event_tally *tally)
{
    uint64_t to = tally->detail >> 8, size = tally->detail & 0xff;
    if (to >= span->count)
        return;
    const hr_trace_process *receiver = span->ranks[to].process;
    hr_reach reach = receiver && receiver->host != span->ranks[from].process->host
                         ? HR_BETWEEN_NODES
                         : HR_WITHIN_NODE;
    uint32_t cell = matrix->ranks_per_cell;
    volume_add(&matrix->cells[(size_t)(from / cell) * matrix->side + to / cell], tally);
    volume_add(&matrix->total[reach], tally);
    volume_add(&matrix->sizes[reach][size < HR_SIZE_CLASSES ? size : HR_SIZE_CLASSES - 1], tally);
}

static void rank_add(hr_parallel *parallel, const hr_mpi_span *span, uint32_t rank,
                     hr_call_total *calls)
{
    const hr_trace_process *process = span->ranks[rank].process;
    HR_EACH (thread, process->threads)
        for (size_t i = 0; i < thread->tally_count; i++) {
            const hr_event_tally *tally = &thread->tallies[i];
            if (tally->kind == HR_TALLY_MESSAGES)
                messages_add(&parallel->matrix, span, rank, tally);
            if (!hr_event_is_mpi_call(tally->kind))
                continue;
            hr_call_total *call = &calls[tally->kind - HR_EVENT_MPI];
            call->calls += (double)tally->sums[HR_SUM_CALLS];
            call->sent_bytes += (double)tally->sums[HR_SUM_SENT_BYTES];
            call->received_bytes += (double)tally->sums[HR_SUM_RECEIVED_BYTES];
            call->time_s += (double)tally->sums[HR_SUM_TICKS] * process->clock.ns_per_tick / 1e9;
        }
}

static bool workers_call_mpi(const hr_parallel_facts *facts)
{
    HR_EACH (worker, facts->openmp->threads) {
        const hr_trace_process *process = &facts->recording->trace.processes.items[worker->process];
        if (!worker->is_worker || worker->stream >= process->threads.count)
            continue;
        const hr_trace_thread *thread = &process->threads.items[worker->stream];
        for (size_t i = 0; i < thread->tally_count; i++)
            if (hr_event_is_mpi_call(thread->tallies[i].kind))
                return true;
    }
    return false;
}

/* A few non-blocking collectives, as in a program's set-up, do not make its kind. */
static bool uses_non_blocking(const hr_call_total *calls)
{
    double all = 0, collectives = 0;
    for (size_t call = 0; call < HR_MPI_CALLS; call++) {
        const char *arguments = hr_mpi_calls[call].arguments;
        bool starts = calls[call].calls > 0 && strpbrk(arguments, "rz");
        if (starts && (!strchr(arguments, 'c') || strpbrk(arguments, "pPz")))
            return true;
        collectives += starts ? calls[call].calls : 0;
        all += strchr(arguments, 'c') ? calls[call].calls : 0;
    }
    return collectives > all / 4;
}

static hr_hybrid_kind hybrid_kind(const hr_parallel_facts *facts, const hr_call_total *calls)
{
    bool inside = workers_call_mpi(facts);
    for (uint32_t i = 0; i < facts->replayed->span.count; i++)
        inside |= facts->replayed->ranks[i].sums.in_region;
    if (inside)
        return HR_HYBRID_MULTIPLE;
    return uses_non_blocking(calls) ? HR_HYBRID_SINGLE : HR_HYBRID_MASTER_ONLY;
}

void hr_parallel_sum_tallies(hr_parallel *parallel, const hr_parallel_facts *facts)
{
    static const char *const levels[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                         "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};
    const hr_mpi_span *span = &facts->replayed->span;
    hr_matrix *matrix = &parallel->matrix;
    matrix->ranks_per_cell = (span->count - 1) / HR_MATRIX_MOST_SIDE + 1;
    matrix->side = (span->count - 1) / matrix->ranks_per_cell + 1;
    matrix->cells = hr_allocate((size_t)matrix->side * matrix->side, sizeof *matrix->cells);
    hr_call_total calls[HR_MPI_CALLS] = {0};
    uint32_t level = 0;
    for (uint32_t rank = 0; rank < span->count; rank++) {
        const hr_trace_process *process = span->ranks[rank].process;
        if (!process)
            continue;
        rank_add(parallel, span, rank, calls);
        level = process->thread_level > level ? process->thread_level : level;
        HR_EACH_IN_TABLE (hr_stretch_sum, stretch, facts->replayed->ranks[rank].stretches)
            if (stretch->spin_ns > 0)
                calls[hr_call_id_call((hr_call_id)stretch->key.a)].time_s += stretch->spin_ns / 1e9;
        HR_EACH_IN_TABLE (hr_wait_sum, wait, facts->replayed->ranks[rank].waits)
            for (size_t kind = 0; kind < HR_WAIT_MPI_KINDS; kind++)
                calls[hr_call_id_call((hr_call_id)(wait->key.a >> 32))].waiting_s +=
                    wait->time_ns[kind] / 1e9;
    }
    for (size_t call = 0; call < HR_MPI_CALLS; call++) {
        calls[call].name = hr_mpi_calls[call].name;
        /* A spin on several calls has all its waiting under the one that succeeds. */
        calls[call].waiting_s = fmin(calls[call].waiting_s, calls[call].time_s);
        if (calls[call].calls > 0)
            HR_PUSH(parallel->calls, calls[call]);
    }
    HR_SORT_BY(call, parallel->calls, hr_sort_falling(call->time_s));
    parallel->thread_level = level < HR_LENGTH(levels) ? levels[level] : NULL;
    parallel->hybrid_kind = parallel->has_openmp ? hybrid_kind(facts, calls) : HR_HYBRID_NONE;
}
