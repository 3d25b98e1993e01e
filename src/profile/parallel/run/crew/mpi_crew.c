#include "profile/parallel/run/crew/mpi_crew.h"

#include <mpi.h>
#include <stdlib.h>

enum { PIECE_BYTES = 1 << 30 }; /* MPI counts in ints */

static int piece_bytes(size_t left)
{
    return left < PIECE_BYTES ? (int)left : PIECE_BYTES;
}

static void swap(const hr_replay_crew *crew, const hr_parcel *out, hr_parcel *in)
{
    uint64_t *sizes = hr_allocate(crew->count, sizeof *sizes);
    for (uint32_t i = 0; i < crew->count; i++)
        sizes[i] = out[i].count;
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    HR_ARRAY(MPI_Request) requests = {0};
    for (uint32_t i = 0; i < crew->count; i++) {
        in[i].count = 0;
        HR_RESERVE(in[i], sizes[i]);
        in[i].count = sizes[i];
        HR_RESERVE(requests, 2 + (in[i].count + out[i].count) / PIECE_BYTES);
        for (size_t at = 0; at < in[i].count; at += PIECE_BYTES)
            MPI_Irecv(in[i].items + at, piece_bytes(in[i].count - at), MPI_BYTE, (int)i, 0,
                      MPI_COMM_WORLD, &requests.items[requests.count++]);
        for (size_t at = 0; at < out[i].count; at += PIECE_BYTES)
            MPI_Isend(out[i].items + at, piece_bytes(out[i].count - at), MPI_BYTE, (int)i, 0,
                      MPI_COMM_WORLD, &requests.items[requests.count++]);
    }
    HR_EACH (request, requests)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    free(requests.items);
    free(sizes);
}

static hr_replay_crew join(void)
{
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return (hr_replay_crew){(uint32_t)rank, (uint32_t)size, swap};
}

static void leave(void)
{
    MPI_Finalize();
}

const hr_mpi_crew_module hr_mpi_crew = {join, leave};
