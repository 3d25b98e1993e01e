/* The exchange by which `machine` and `bench mpi` both time a message. For code built with MPI. */
#ifndef HR_PLATFORM_PING_PONG_H
#define HR_PLATFORM_PING_PONG_H

#include <mpi.h>
#include <stdbool.h>

typedef struct {
    MPI_Comm communicator;
    int peer;
    char *sent, *received;
} hr_pair;

/* Round trips, which one rank of the two leads. */
static inline void hr_ping_pong(const hr_pair *with, int bytes, int trips, bool leads)
{
    for (int trip = 0; trip < trips; trip++) {
        if (leads)
            MPI_Send(with->sent, bytes, MPI_BYTE, with->peer, 0, with->communicator);
        MPI_Recv(with->received, bytes, MPI_BYTE, with->peer, 0, with->communicator,
                 MPI_STATUS_IGNORE);
        if (!leads)
            MPI_Send(with->sent, bytes, MPI_BYTE, with->peer, 0, with->communicator);
    }
}

#endif
