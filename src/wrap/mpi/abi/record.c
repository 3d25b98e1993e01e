/* Makes a call of MPI and writes its event, going by its row of wire/mpi_calls.h. */
#include "wrap/mpi/abi/recorder.h"

#include "wire/queued.h"
#include "wrap/digits.h"
#include "wrap/journal.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): arguments are kept in words

static hr_call_shape shapes[HR_MPI_CALLS];
static bool running;  /* from MPI_Init to MPI_Finalize */
static bool finished; /* after which MPI may be unloaded, and loaded elsewhere */

__attribute__((constructor)) static void shapes_fill(void)
{
    static const struct {
        const char *letters;
        hr_mpi_action action;
    } rows[] = {
#define HR_CALL(name, fortran, action, arguments) {arguments, HR_MPI_##action},
#include "wire/mpi_calls.h"
#undef HR_CALL
    };
    for (size_t call = 0; call < HR_MPI_CALLS; call++) {
        shapes[call].action = (uint8_t)rows[call].action;
        shapes[call].polls = strchr(rows[call].letters, 'f') || call == HR_CALL_Testsome;
        for (size_t i = 0; rows[call].letters[i]; i++)
            if (rows[call].letters[i] != '.')
                shapes[call].word[rows[call].letters[i] - '1'] = (uint8_t)hr_word_of(i);
    }
}

void hr_record_write(hr_stream *stream, const hr_event *event)
{
    if (hr_polls.open) {
        hr_polls_end(stream, event->enter);
        hr_polls.open = false;
    }
    hr_stream_write(stream, event);
}

__attribute__((noinline)) void hr_record_tally_long(const hr_record *record, uint64_t ticks)
{
    uint64_t detail = hr_mpi_long_detail(record->event.kind, record->event.site, ticks);
    hr_event_tally *tally = hr_stream_tally(record->stream, HR_TALLY_LONG_CALLS, detail);
    tally->sums[HR_SUM_CALLS]++;
    tally->sums[HR_SUM_TICKS] += ticks;
}

static void queued_note(hr_stream *stream, int sum)
{
    char path[64], line[80];
    snprintf(path, sizeof path, "/proc/self/task/%ld/schedstat", syscall(SYS_gettid));
    hr_journal_file_read(path, line, sizeof line);
    const char *second = strchr(line, ' ');
    if (second)
        hr_stream_tally(stream, HR_TALLY_QUEUED, 0)->sums[sum] = hr_digits_read(second + 1);
}

/* The time less this thread's CPU time. */
static int64_t off_cpu_ns(void)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return (int64_t)hr_stream_monotonic_ns() - cpu.tv_sec * 1000000000 - cpu.tv_nsec;
}

static int launcher_call(hr_record *record)
{
    int64_t before_ns = off_cpu_ns();
    int result = hr_record_call(record);
    int64_t waited_ns = off_cpu_ns() - before_ns;
    hr_stream_tally(record->stream, HR_TALLY_QUEUED, 0)->sums[HR_QUEUED_FOR_LAUNCHER] +=
        waited_ns > 0 ? (uint64_t)waited_ns : 0;
    return result;
}

static int init_record(hr_record *record)
{
    static const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                                 MPI_THREAD_MULTIPLE};
    int result = launcher_call(record), rank = 0, size = 0, provided = MPI_THREAD_MULTIPLE;
    int started = 0; /* a stub may have taken the call, with a real MPI loaded behind it */
    if (result != MPI_SUCCESS || running || PMPI_Initialized(&started) != MPI_SUCCESS || !started)
        return result;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Query_thread(&provided);
    hr_handles_shared = provided == MPI_THREAD_MULTIPLE;
    hr_events_process *process = hr_stream_process();
    for (uint32_t i = 0; HR_HAS(record, 'l') && i < sizeof levels / sizeof *levels; i++)
        if (HR_ARGUMENT(int, record, 'l') == levels[i])
            process->thread_level = i;
    process->rank = (uint32_t)rank;
    process->ranks = (uint32_t)size;
    hr_communicators_start();
    hr_serials_start();
    hr_stream_affinity_note(record->stream); /* MPI may have bound the process */
    queued_note(record->stream, HR_QUEUED_AT_INIT);
    process->init_ticks = record->event.leave = hr_stream_ticks();
    hr_record_write(record->stream, &record->event);
    running = true;
    return result;
}

static int finalize_record(hr_record *record)
{
    hr_events_process *process = hr_stream_process();
    process->finalize_ticks = hr_stream_ticks(); /* in case it never returns */
    running = false;
    finished = true;
    queued_note(record->stream, HR_QUEUED_AT_FINALIZE);
    int result = launcher_call(record);
    process->finalize_ticks = record->event.enter;
    process->last = hr_clock_pair_take(hr_stream_uses_tsc);
    hr_record_write(record->stream, &record->event);
    return result;
}

static int abort_record(hr_record *record)
{
    record->event.enter = record->event.leave = hr_stream_ticks();
    record->tally->sums[HR_SUM_CALLS]++;
    hr_record_write(record->stream, &record->event);
    return (int)hr_wrapped_call_pass(record->call);
}

static void values_fill(hr_record *record, const hr_communicator *on)
{
    uint64_t *values = record->event.values;
    hr_mpi_action action = record->shape->action;
    values[HR_MPI_COMMUNICATOR] = on ? on->number : 0;
    if (action == HR_MPI_SEND)
        hr_amounts_of_send(record, on, values);
    else if (action == HR_MPI_RECEIVE || action == HR_MPI_PROBE)
        hr_amounts_of_status(HR_ARGUMENT(MPI_Status *, record, 's'), on, values);
    else if (action >= HR_MPI_PUT)
        hr_amounts_of_access(record, on, values);
    else if (action > HR_MPI_BARRIER)
        hr_amounts_of_collective(record, on, values);
    else
        return;
    if (!HR_HAS(record, 'z'))
        hr_amounts_tally(record->stream, record->tally, action, values);
}

static void success_write(hr_record *record, hr_communicator *on)
{
    values_fill(record, on);
    if (!HR_HAS(record, 'z'))
        hr_serial_note(on, record->shape->action, record->event.values);
    if (HR_HAS(record, 'r') || HR_HAS(record, 'z')) {
        hr_request_note_made(record, on);
        return;
    }
    hr_record_write(record->stream, &record->event);
    if (record->shape->action == HR_MPI_SEND && HR_HAS(record, 's')) {
        hr_event part = {.kind = HR_MPI_RECEIVE,
                         .leave = record->event.leave,
                         .values = {record->event.values[HR_MPI_COMMUNICATOR]}};
        hr_amounts_of_status(HR_ARGUMENT(MPI_Status *, record, 's'), on, part.values);
        hr_amounts_tally(record->stream, record->tally, HR_MPI_RECEIVE, part.values);
        hr_serial_note(on, HR_MPI_RECEIVE, part.values);
        hr_record_write(record->stream, &part);
    }
}

static int plain_record(hr_record *record)
{
    hr_mpi_action action = record->shape->action;
    bool may_manage = action == HR_MPI_OTHER || action == HR_MPI_BARRIER || action == HR_MPI_FILE;
    hr_communicator *freed = may_manage ? hr_communicator_detach(record) : NULL;
    int result = hr_record_call(record);
    if (result != MPI_SUCCESS) {
        hr_record_write(record->stream, &record->event);
    } else if (HR_HAS(record, 'f') && !*HR_ARGUMENT(int *, record, 'f')) {
        hr_polls_add(record);
    } else {
        hr_communicator *on = freed ? freed : hr_communicator_of(record);
        if (may_manage)
            hr_communicator_note_made(record, on);
        success_write(record, on);
    }
    if (freed) {
        hr_handles_lock();
        hr_communicator_release(freed);
        hr_handles_unlock();
    }
    return result;
}

static int cancel_record(hr_record *record)
{
    hr_requests_may_be_cancelled = true;
    return plain_record(record);
}

static int (*const special_recorders[HR_MPI_CALLS])(hr_record *) = {
    [HR_CALL_Init] = init_record,         [HR_CALL_Init_thread] = init_record,
    [HR_CALL_Finalize] = finalize_record, [HR_CALL_Abort] = abort_record,
    [HR_CALL_Start] = hr_requests_start,  [HR_CALL_Startall] = hr_requests_start,
    [HR_CALL_Cancel] = cancel_record,     [HR_CALL_Request_free] = hr_requests_free,
};

int hr_record_make(const hr_wrapped_call *call, const int *untimed_result,
                   const MPI_Request *untimed_requests)
{
    const hr_call_shape *shape = &shapes[call->number];
    if (!running && (finished || shape->action != HR_MPI_INIT))
        return (int)hr_wrapped_call_pass(call);
    hr_stream *stream = hr_stream_get();
    uint32_t kind = HR_EVENT_MPI + call->number;
    hr_event_tally *tally = hr_stream_site(stream, kind, call->site);
    hr_record record; /* by fields, as an initialiser this large becomes a slow `rep stos` */
    record.call = call;
    record.shape = shape;
    record.stream = stream;
    record.tally = tally;
    record.untimed_result = untimed_result;
    record.untimed_requests = untimed_requests;
    record.event = (hr_event){.kind = kind, .site = tally->site};
    MPI_Status status;
    if (HR_HAS(&record, 's') && HR_ARGUMENT(MPI_Status *, &record, 's') == MPI_STATUS_IGNORE)
        HR_WORD(&record, 's') = (uintptr_t)&status;
    if (shape->action == HR_MPI_WAIT)
        return hr_requests_wait(&record);
    return special_recorders[call->number] ? special_recorders[call->number](&record)
                                           : plain_record(&record);
}

HR_EXPORT hr_mpi_recorder hr_mpi_record;

int hr_mpi_record(const hr_wrapped_call *call)
{
    return hr_record_make(call, NULL, NULL);
}

// NOLINTEND(performance-no-int-to-ptr)
