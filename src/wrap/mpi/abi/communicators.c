/* Communicators, windows and files. Each member works out the same identity for one by itself: from
 * its members, its parent, and how many that parent made before. */
#include "wrap/mpi/abi/recorder.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr): arguments and counts are kept in words

static hr_handles communicators, windows, files;
static hr_handles orphans; /* by members: how many were made with no parent that all share */
static hr_communicator *world;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 32;
}

static uint64_t ranks_hash(const int *ranks, int count)
{
    uint64_t hash = 1;
    for (int i = 0; i < count; i++)
        hash = mix(hash, (uint64_t)ranks[i]);
    return hash;
}

static hr_communicator *communicator_allocate(int rank, int size, int remote_size)
{
    hr_communicator *self =
        malloc(sizeof *self + ((size_t)size + (size_t)remote_size) * sizeof(int));
    if (self)
        *self =
            (hr_communicator){.users = 1, .rank = rank, .size = size, .remote_size = remote_size};
    return self;
}

static void group_translate(MPI_Group group, int size, int *world_ranks)
{
    enum { BATCH = 256 };
    MPI_Group all;
    PMPI_Comm_group(MPI_COMM_WORLD, &all);
    for (int first = 0; first < size; first += BATCH) {
        int ranks[BATCH], count = size - first < BATCH ? size - first : BATCH;
        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        PMPI_Group_translate_ranks(group, count, ranks, all, world_ranks + first);
    }
    PMPI_Group_free(&all);
    PMPI_Group_free(&group);
}

static hr_communicator *communicator_ask(MPI_Comm handle)
{
    int rank = 0, size = 0, remote_size = 0, is_inter = 0;
    PMPI_Comm_rank(handle, &rank);
    PMPI_Comm_size(handle, &size);
    PMPI_Comm_test_inter(handle, &is_inter);
    if (is_inter)
        PMPI_Comm_remote_size(handle, &remote_size);
    hr_communicator *self = communicator_allocate(rank, size, remote_size);
    MPI_Group group;
    for (int i = 0; self && i < size + remote_size; i++)
        self->world_ranks[i] = handle == MPI_COMM_WORLD ? i : -1;
    if (self && handle != MPI_COMM_WORLD && PMPI_Comm_group(handle, &group) == MPI_SUCCESS)
        group_translate(group, size, self->world_ranks);
    if (self && is_inter && PMPI_Comm_remote_group(handle, &group) == MPI_SUCCESS)
        group_translate(group, remote_size, self->world_ranks + size);
    return self;
}

static hr_communicator *communicator_copy(const hr_communicator *other)
{
    hr_communicator *self = communicator_allocate(other->rank, other->size, other->remote_size);
    if (self)
        memcpy(self->world_ranks, other->world_ranks,
               ((size_t)other->size + (size_t)other->remote_size) * sizeof(int));
    return self;
}

static uint32_t communicator_write(const hr_communicator *self)
{
    size_t members = (size_t)self->size + (size_t)self->remote_size, count = 0;
    hr_events_communicator *record = malloc(sizeof *record + members * sizeof *record->runs);
    if (!record)
        return 0;
    *record =
        (hr_events_communicator){self->identity, (uint32_t)self->size, (uint32_t)self->remote_size};
    for (size_t i = 0; i < members; i++) {
        int rank = self->world_ranks[i] < 0 ? -1 : self->world_ranks[i];
        hr_mpi_rank_run *run = count ? &record->runs[count - 1] : NULL;
        if (run && run->count == 1 && run->first >= 0 && rank >= 0)
            run->step = rank - run->first;
        if (run && (rank < 0) == (run->first < 0) &&
            rank == run->first + run->step * (int)run->count)
            run->count++;
        else
            record->runs[count++] = (hr_mpi_rank_run){rank, 0, 1};
    }
    uint32_t number = hr_stream_communicator_add(record, count);
    free(record);
    return number;
}

void hr_communicator_release(hr_communicator *communicator)
{
    if (communicator && --communicator->users == 0)
        free(communicator);
}

/* Needs the lock. The two sides of an intercommunicator see its groups in opposite order. */
static void communicator_add(hr_handles *map, uintptr_t key, hr_communicator *self,
                             const hr_communicator *parent)
{
    uint64_t members = ranks_hash(self->world_ranks, self->size) +
                       ranks_hash(self->world_ranks + self->size, self->remote_size);
    uint64_t ordinal = parent ? parent->children : (uintptr_t)hr_handles_get(&orphans, members) + 1;
    if (!parent)
        hr_handles_set(&orphans, members, (void *)ordinal);
    self->identity = mix(mix(members, parent ? parent->identity : 0), ordinal);
    self->number = communicator_write(self);
    hr_communicator_release(hr_handles_get(map, key));
    hr_handles_set(map, key, self);
}

static hr_communicator *communicator_find(MPI_Comm handle)
{
    hr_handles_lock();
    hr_communicator *self = hr_handles_get(&communicators, HR_HANDLE_KEY(handle));
    if (!self && handle != MPI_COMM_NULL && (self = communicator_ask(handle)))
        communicator_add(&communicators, HR_HANDLE_KEY(handle), self, NULL);
    hr_handles_unlock();
    return self;
}

void hr_communicators_start(void)
{
    world = communicator_find(MPI_COMM_WORLD);
}

hr_communicator *hr_communicator_of(const hr_record *record)
{
    if (HR_HAS(record, 'c')) {
        MPI_Comm handle = HR_ARGUMENT(MPI_Comm, record, 'c');
        return handle == MPI_COMM_WORLD ? world : communicator_find(handle);
    }
    hr_handles_lock();
    hr_communicator *self = NULL;
    if (HR_HAS(record, 'x'))
        self = hr_handles_get(&windows, HR_HANDLE_KEY(HR_WORD(record, 'x')));
    else if (HR_HAS(record, 'h'))
        self = hr_handles_get(&files, HR_WORD(record, 'h'));
    hr_handles_unlock();
    return self;
}

/* The map and key of the handle that one of three letters points to; NULL if the call has none. */
static hr_handles *handle_locate(const hr_record *record, const char letters[3], uintptr_t *key)
{
    if (HR_WORD(record, letters[0])) {
        *key = HR_HANDLE_KEY(*HR_ARGUMENT(MPI_Comm *, record, letters[0]));
        return &communicators;
    }
    if (HR_WORD(record, letters[1])) {
        *key = HR_HANDLE_KEY(*HR_ARGUMENT(MPI_Win *, record, letters[1]));
        return &windows;
    }
    if (!HR_WORD(record, letters[2]))
        return NULL;
    *key = (uintptr_t)*HR_ARGUMENT(MPI_File *, record, letters[2]);
    return &files;
}

void hr_communicator_note_made(const hr_record *record, hr_communicator *parent)
{
    uintptr_t key;
    hr_handles *map = handle_locate(record, "CXH", &key);
    if (!map)
        return;
    /* What MPI_Comm_idup makes may not be asked about yet. */
    bool is_copy = map != &communicators || HR_HAS(record, 'r');
    hr_communicator *self = NULL;
    if (is_copy && parent)
        self = communicator_copy(parent);
    else if (!is_copy && (MPI_Comm)key != MPI_COMM_NULL)
        self = communicator_ask((MPI_Comm)key);
    hr_handles_lock();
    if (parent)
        parent->children++;
    if (self)
        communicator_add(map, key, self, parent);
    hr_handles_unlock();
}

hr_communicator *hr_communicator_detach(const hr_record *record)
{
    uintptr_t key;
    hr_handles *map = handle_locate(record, "DZJ", &key);
    if (!map)
        return NULL;
    hr_handles_lock();
    hr_communicator *self = hr_handles_get(map, key);
    if (self != world)
        hr_handles_set(map, key, NULL);
    hr_handles_unlock();
    return self == world ? NULL : self;
}

// NOLINTEND(performance-no-int-to-ptr)
