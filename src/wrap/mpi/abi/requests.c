/* Requests, from the call that makes one to the call that ends it. */
#include "wrap/mpi/abi/recorder.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr): arguments are kept in words

typedef struct request {
    /* MPI gives one handle to all that are complete from the start. Those form a ring, which the
     * map enters at the newest. */
    struct request *next;
    struct request *receive; /* the second half of MPI_Isendrecv */
    hr_communicator *on;
    const hr_stream *maker;
    uintptr_t site;
    uint32_t kind, number; /* of the call that made it; its own, which it keeps when reused */
    hr_mpi_action action;
    bool persistent, active;
    uint64_t ended;                   /* the leave of the call that last ended its number */
    uint64_t values[HR_EVENT_VALUES]; /* if it is persistent or a second half */
} request;

bool hr_requests_may_be_cancelled;
static hr_handles requests;
static request *spare;
static uint32_t request_count;

static request *request_create(const hr_record *record, hr_communicator *on, hr_mpi_action action)
{
    request *self = spare;
    if (self)
        spare = self->next;
    else if ((self = calloc(1, sizeof *self)))
        self->number = ++request_count;
    else
        return NULL;
    bool persistent = HR_HAS(record, 'z');
    self->next = self;
    self->receive = NULL;
    self->on = on;
    self->maker = record->stream;
    self->site = record->call->site;
    self->kind = record->event.kind;
    self->action = action;
    self->persistent = persistent;
    self->active = !persistent;
    if (on)
        on->users++;
    return self;
}

static void request_release(request *self)
{
    if (self->receive)
        request_release(self->receive);
    hr_communicator_release(self->on);
    self->next = spare;
    spare = self;
}

static void request_add(uintptr_t key, request *self)
{
    request *newest = hr_handles_get(&requests, key);
    if (newest) {
        self->next = newest->next;
        newest->next = self;
    }
    hr_handles_set(&requests, key, self);
}

/* The oldest with this handle. Another thread may have got the handle again since MPI freed it, so
 * this thread's own come first. It leaves the map unless it is persistent and `frees` is false. */
static request *request_take(const hr_stream *stream, MPI_Request handle, bool frees)
{
    enum { MOST_STEPS = 8 };
    request *newest = hr_handles_get(&requests, HR_HANDLE_KEY(handle)), *before = newest;
    if (!newest)
        return NULL;
    for (int i = 0; hr_handles_shared && i < MOST_STEPS && before->next->maker != stream; i++)
        before = before->next;
    before = before->next->maker == stream ? before : newest;
    request *self = before->next;
    if (self->persistent && !frees)
        return self;
    before->next = self->next;
    if (self == newest)
        hr_handles_set(&requests, HR_HANDLE_KEY(handle), before == self ? NULL : before);
    return self;
}

void hr_request_note_made(hr_record *record, hr_communicator *on)
{
    uint64_t *values = record->event.values;
    bool persistent = HR_HAS(record, 'z');
    hr_event post = {
        .kind = HR_MPI_POST, .leave = record->event.leave, .values = {values[HR_MPI_COMMUNICATOR]}};
    hr_handles_lock();
    request *self = request_create(record, on, record->shape->action);
    if (self) {
        /* Another thread may have freed the number since this one read the clock. */
        if (record->event.leave <= self->ended)
            record->event.leave = self->ended + 1;
        values[HR_MPI_REQUEST] = self->number;
        request_add(HR_HANDLE_KEY(*HR_ARGUMENT(MPI_Request *, record, persistent ? 'z' : 'r')),
                    self);
    }
    if (self && persistent)
        memcpy(self->values, values, sizeof self->values);
    /* MPICH does not fill in the status of this call, so its arguments must do. */
    if (self && self->action == HR_MPI_SEND && HR_HAS(record, 'P') &&
        (self->receive = request_create(record, on, HR_MPI_POST))) {
        memset(self->receive->values, 0, sizeof self->values);
        hr_amounts_of_posting(record, on, self->receive->values);
        post.values[HR_MPI_REQUEST] = self->receive->number;
    }
    hr_handles_unlock();
    if (persistent)
        memset(values, 0, sizeof record->event.values);
    hr_record_write(record->stream, &record->event);
    if (post.values[HR_MPI_REQUEST])
        hr_record_write(record->stream, &post);
}

static void part_write(hr_stream *stream, const request *self, hr_event *part)
{
    part->values[HR_MPI_REQUEST] = self->number;
    if (part->values[HR_MPI_PEER] | part->values[HR_MPI_BYTES] |
        part->values[HR_MPI_RECEIVED_BYTES])
        hr_amounts_tally(stream, hr_stream_site(stream, self->kind, self->site), part->kind,
                         part->values);
    hr_serial_note(self->on, part->kind, part->values);
    hr_record_write(stream, part);
}

/* With no status, the request ends unseen. */
static void end_write(const hr_record *record, request *self, const MPI_Status *status)
{
    hr_event part = {.kind = status ? HR_MPI_COMPLETE : HR_MPI_FREED, .leave = record->event.leave};
    int cancelled = 0;
    if (status && hr_requests_may_be_cancelled && self->action <= HR_MPI_POST && !self->receive)
        PMPI_Test_cancelled(status, &cancelled);
    if (cancelled) {
        part.kind = HR_MPI_CANCELLED;
    } else if (status && self->action == HR_MPI_POST) {
        part.values[HR_MPI_COMMUNICATOR] = self->on ? self->on->number : 0;
        hr_amounts_of_status(status, self->on, part.values);
    }
    part_write(record->stream, self, &part);
    if (self->receive) {
        if (status)
            memcpy(part.values, self->receive->values, sizeof part.values);
        part.values[HR_MPI_COMMUNICATOR] = self->on ? self->on->number : 0;
        part_write(record->stream, self->receive, &part);
    }
    self->active = false;
    self->ended = record->event.leave;
}

typedef struct {
    hr_record *record;
    bool written; /* the call's own event */
} ending;

static void request_end(ending *call, MPI_Request handle, const MPI_Status *status)
{
    if (handle == MPI_REQUEST_NULL)
        return;
    hr_handles_lock();
    request *self = request_take(call->record->stream, handle, !status);
    if (self && self->active) {
        if (!call->written)
            hr_record_write(call->record->stream, &call->record->event);
        call->written = true;
        end_write(call->record, self, status);
    }
    if (self && (!self->persistent || !status))
        request_release(self);
    hr_handles_unlock();
}

static void completions_note(ending *call, const MPI_Request *handles, int count)
{
    const hr_record *record = call->record;
    const MPI_Status *statuses = HR_ARGUMENT(MPI_Status *, record, HR_HAS(record, 'S') ? 'S' : 's');
    const int *indexes = HR_ARGUMENT(int *, record, 'i');
    if (HR_HAS(record, 'f') && !*HR_ARGUMENT(int *, record, 'f'))
        return;
    int done = indexes ? 1 : count;
    if (HR_HAS(record, 'o'))
        done = *HR_ARGUMENT(int *, record, 'o');
    for (int i = 0; i < done; i++) {
        int index = indexes ? indexes[i] : i;
        if (index >= 0 && index < count)
            request_end(call, handles[index], &statuses[i]);
    }
}

/* MPI overwrites the handles, and the program may not want the statuses, so both need room here. */
static int wait_record(hr_record *record, int count, MPI_Request *handles, MPI_Status *statuses)
{
    const MPI_Request *given = HR_ARGUMENT(MPI_Request *, record, 'q');
    for (int i = 0; i < count; i++)
        handles[i] = (record->untimed_requests ? record->untimed_requests : given)[i];
    if (HR_HAS(record, 'S') && HR_ARGUMENT(MPI_Status *, record, 'S') == MPI_STATUSES_IGNORE)
        HR_WORD(record, 'S') = (uintptr_t)statuses;
    ending call = {record, false};
    int result = hr_record_call(record);
    if (result == MPI_SUCCESS)
        completions_note(&call, handles, count);
    for (int i = 0; result != MPI_SUCCESS && i < count; i++)
        if (given[i] == MPI_REQUEST_NULL)
            request_end(&call, handles[i], NULL);
    if (!call.written && record->shape->polls)
        hr_polls_add(record);
    else if (!call.written)
        hr_record_write(record->stream, &record->event);
    return result;
}

static int given_count(const hr_record *record)
{
    if (!HR_WORD(record, 'q'))
        return 0;
    return HR_HAS(record, 'k') ? HR_ARGUMENT(int, record, 'k') : 1;
}

int hr_requests_wait(hr_record *record)
{
    enum { FEW = 32 };
    int count = given_count(record);
    if (count <= FEW) {
        MPI_Request handles[FEW];
        MPI_Status statuses[FEW];
        return wait_record(record, count, handles, statuses);
    }
    MPI_Status *room = malloc((size_t)count * (sizeof(MPI_Status) + sizeof(MPI_Request)));
    int result = room ? wait_record(record, count, (MPI_Request *)(room + count), room)
                      : hr_record_call(record);
    free(room);
    return result;
}

int hr_requests_start(hr_record *record)
{
    enum { FEW = 32 };
    const MPI_Request *handles = HR_ARGUMENT(MPI_Request *, record, 'q');
    int count = given_count(record);
    /* Open MPI may give a request a new handle as it starts it. */
    MPI_Request few[FEW];
    MPI_Request *before = count <= FEW ? few : malloc((size_t)count * sizeof(MPI_Request));
    for (int i = 0; before && i < count; i++)
        before[i] = handles[i];
    int result = hr_record_call(record);
    hr_record_write(record->stream, &record->event);
    hr_handles_lock();
    for (int i = 0; before && result == MPI_SUCCESS && i < count; i++) {
        request *self = request_take(record->stream, before[i], before[i] != handles[i]);
        if (!self)
            continue;
        if (before[i] != handles[i]) {
            self->next = self;
            request_add(HR_HANDLE_KEY(handles[i]), self);
        }
        hr_event part = {.kind = self->action, .leave = record->event.leave};
        memcpy(part.values, self->values, sizeof part.values);
        part_write(record->stream, self, &part);
        self->active = true;
    }
    hr_handles_unlock();
    if (before != few)
        free(before);
    return result;
}

int hr_requests_free(hr_record *record)
{
    MPI_Request handle =
        given_count(record) ? *HR_ARGUMENT(MPI_Request *, record, 'q') : MPI_REQUEST_NULL;
    ending call = {record, true};
    int result = hr_record_call(record);
    hr_record_write(record->stream, &record->event);
    if (result == MPI_SUCCESS)
        request_end(&call, handle, NULL);
    return result;
}

// NOLINTEND(performance-no-int-to-ptr)
