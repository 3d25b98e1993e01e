/* The little of MPI that the benchmarks use. mpi.c implements it, and alone.c does for one process.
 * Only a process's first thread may call these. Sizes are in bytes and may pass 2 GiB.
 *
 * exchange.h has the timed patterns of `bench mpi`. */
#ifndef HR_BENCH_RANKS_RANKS_H
#define HR_BENCH_RANKS_RANKS_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* A group of ranks. */
typedef struct {
    int rank, count;
    int64_t handle;
} hr_ranks;

/* A message under way. A zeroed one is complete. It must not move while it is under way. */
typedef struct {
    bool active;
    int64_t handle;
} hr_transfer;

typedef enum { HR_SUM, HR_MAX, HR_MIN } hr_reduction;

/* Returns the group of all ranks. The second is for a process that starts no threads: Open MPI then
 * takes no locks, which saves a third of a short message's time. */
hr_ranks hr_ranks_start(void);
hr_ranks hr_ranks_start_threadless(void);
void hr_ranks_stop(void);

/* From now on a rank that waits gives way, since it shares its CPU with another. */
void hr_ranks_set_crowded(bool crowded);

/* The ranks with the same colour, in the order of their keys; and those on this host. */
hr_ranks hr_ranks_split(const hr_ranks *ranks, int colour, int key);
hr_ranks hr_ranks_split_hosts(const hr_ranks *ranks);
void hr_ranks_free(hr_ranks *ranks);

void hr_ranks_barrier(const hr_ranks *ranks);

/* A barrier that sleeps, for when some rank measures alone. */
void hr_ranks_rest(const hr_ranks *ranks);

void hr_ranks_broadcast(const hr_ranks *ranks, void *data, size_t bytes, int root);

/* In place. NAN may be lost in HR_MAX and HR_MIN. */
void hr_ranks_allreduce(const hr_ranks *ranks, double *values, size_t count, hr_reduction how);

/* Each rank's `bytes`, in the order of the ranks. Buffers must not overlap, here and below. */
void hr_ranks_allgather(const hr_ranks *ranks, const void *own, void *all, size_t bytes);

/* Rank r gives counts[r] items. A buffer holds fewer than 2^31 items, here and below. */
void hr_ranks_allgatherv(const hr_ranks *ranks, const void *own, void *all, const size_t *counts,
                         size_t item_bytes);

/* `bytes` to and from each rank. */
void hr_ranks_alltoall(const hr_ranks *ranks, const void *sent, void *received, size_t bytes);

/* Both buffers are packed in the order of the ranks. */
void hr_ranks_alltoallv(const hr_ranks *ranks, const void *sent, const size_t *sent_counts,
                        void *received, const size_t *received_counts, size_t item_bytes);

/* Sends to `peer`, another rank, and receives from it; returns when both are done. A direction
 * with no bytes has no message. */
void hr_ranks_swap(const hr_ranks *ranks, const void *sent, size_t sent_bytes, void *received,
                   size_t received_bytes, int peer, int tag);

/* These start a transfer. A rank may send to itself. Tags run from 0 to 32767. */
void hr_ranks_send(const hr_ranks *ranks, const void *data, size_t bytes, int to, int tag,
                   hr_transfer *transfer);
void hr_ranks_receive(const hr_ranks *ranks, void *data, size_t bytes, int from, int tag,
                      hr_transfer *transfer);

/* Whether it is complete. Also moves all transfers on. */
bool hr_transfer_test(hr_transfer *transfer);
void hr_transfers_wait(hr_transfer *transfers, size_t count);

static inline double hr_ranks_reduced(const hr_ranks *ranks, double value, hr_reduction how)
{
    hr_ranks_allreduce(ranks, &value, 1, how);
    return value;
}

/* Whether all ranks are `ok`. If not, all get the error of the first that is not. */
static inline bool hr_ranks_agree(const hr_ranks *ranks, bool ok, hr_error *error)
{
    int first = (int)hr_ranks_reduced(ranks, ok ? ranks->count : ranks->rank, HR_MIN);
    if (first < ranks->count)
        hr_ranks_broadcast(ranks, error, sizeof *error, first);
    return ok && first == ranks->count;
}

#endif
