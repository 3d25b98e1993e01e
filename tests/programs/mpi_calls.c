/* MPI calls whose counts and bytes are known by hand. Run the case that argv[1] names on 3 ranks.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { RANKS = 3, ROOM = 4096 };
#define WORLD MPI_COMM_WORLD

static int rank, left, right;
static double out[ROOM], in[ROOM];

static void expect(int holds)
{
    if (!holds)
        MPI_Abort(WORLD, 99);
}

static void point_to_point(void)
{
    MPI_Request requests[80];
    MPI_Status status;
    MPI_Irecv(in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests);
    MPI_Ssend(out, 10, MPI_DOUBLE, right, 7, WORLD); /* the line of the first send */
    MPI_Wait(requests, &status);
    expect(status.MPI_SOURCE == left && status.MPI_TAG == 7);
    MPI_Barrier(WORLD);

    for (int i = 0; i < 40; i++) {
        MPI_Irecv(in + 4 * i, 4, MPI_DOUBLE, left, i, WORLD, requests + 2 * i);
        MPI_Isend(out, 3, MPI_INT, right, i, WORLD, requests + 2 * i + 1);
    }
    MPI_Waitall(80, requests, MPI_STATUSES_IGNORE);

    MPI_Datatype column;
    MPI_Type_vector(5, 2, 9, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Sendrecv(out, 2, column, left, 1, in, 99, MPI_DOUBLE, right, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&column);

    MPI_Send(out, 1000, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 1000, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);

    MPI_Recv_init(in, 50, MPI_DOUBLE, left, 2, WORLD, requests);
    MPI_Send_init(out, 6, MPI_DOUBLE, right, 2, WORLD, requests + 1);
    for (int i = 0, index; i < 5; i++) {
        MPI_Startall(2, requests);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
    MPI_Request_free(requests + 1);

    MPI_Irecv(in, 1, MPI_DOUBLE, left, 999, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Message message;
    MPI_Issend(out, 11, MPI_CHAR, right, 3, WORLD, requests);
    MPI_Probe(MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 11, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    int count, index;
    MPI_Waitsome(1, requests, &count, &index, MPI_STATUSES_IGNORE);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    expect(MPI_Bsend(out, 1, MPI_DOUBLE, RANKS, 0, WORLD) != MPI_SUCCESS);
}

/* Arguments that MPI ignores are null, so that looking at one would crash. */
static void collectives(void)
{
    const int counts[RANKS] = {1, 2, 3}, starts[RANKS] = {0, 10, 20};
    const int own[RANKS] = {rank + 1, rank + 1, rank + 1};
    const MPI_Datatype none = MPI_DATATYPE_NULL;
    MPI_Request request;
    MPI_Bcast(out, 5, MPI_DOUBLE, 1, WORLD);
    MPI_Reduce(out, in, 4, MPI_DOUBLE, MPI_SUM, 2, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_DOUBLE, MPI_SUM, WORLD);
    if (rank == 0) {
        MPI_Gatherv(MPI_IN_PLACE, 77, none, in, counts, starts, MPI_INT, 0, WORLD);
        MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, 77, none, 0, WORLD);
    } else {
        MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, none, 0, WORLD);
        MPI_Scatter(NULL, 77, none, in, 2, MPI_INT, 0, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, 77, none, in, 2, MPI_DOUBLE, WORLD);
    MPI_Alltoallv(out, counts, starts, MPI_INT, in, own, starts, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Ialltoall(out, 7, MPI_CHAR, in, 7, MPI_CHAR, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 4, MPI_INT, in, 4, MPI_INT, ring);
    MPI_Comm_free(&ring);
}

static void version_4(void)
{
#if MPI_VERSION >= 4
    const MPI_Count counts[] = {2, 3};
    const MPI_Aint starts[] = {0, 10};
    MPI_Request request;
    MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, counts, starts, MPI_INT, WORLD);
    MPI_Isendrecv(out, 4, MPI_INT, right, 6, in, 4, MPI_INT, left, 6, WORLD, &request);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know the call above
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce_init(out, in, 2, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
}

static void communicators(void)
{
    MPI_Comm reversed, copies[2], side, bridge;
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &reversed);
    if (rank == 0)
        MPI_Send(out, 13, MPI_CHAR, 0, 0, reversed);
    if (rank == 2)
        MPI_Recv(in, 13, MPI_CHAR, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, copies);
    MPI_Comm_dup(WORLD, copies + 1);
    MPI_Comm_split(WORLD, rank == 1, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 1 ? 0 : 1, 5, &bridge);
    if (rank == 1)
        MPI_Send(out, 17, MPI_CHAR, 1, 0, bridge);
    if (rank == 2)
        MPI_Recv(in, 17, MPI_CHAR, 0, 0, bridge, MPI_STATUS_IGNORE);
}

static void windows_and_files(void)
{
    MPI_Win window;
    double *memory;
    MPI_Win_allocate(ROOM, sizeof *memory, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 9, MPI_DOUBLE, right, 0, 9, MPI_DOUBLE, window);
    MPI_Get(in, 2, MPI_DOUBLE, left, 20, 2, MPI_DOUBLE, window);
    MPI_Get_accumulate(out, 3, MPI_DOUBLE, in + 9, 3, MPI_DOUBLE, left, 30, 3, MPI_DOUBLE, MPI_SUM,
                       window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 100 * rank, out, 100, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 260, in, 100, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void *exchange(void *tag)
{
    for (int i = 0; i < 50; i++) {
        MPI_Request requests[2];
        double received;
        MPI_Irecv(&received, 1, MPI_DOUBLE, 0, *(int *)tag, MPI_COMM_SELF, requests);
        MPI_Isend(out, 1, MPI_DOUBLE, 0, *(int *)tag, MPI_COMM_SELF, requests + 1);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void threads(void)
{
    int tags[] = {0, 1, 2, 3};
    pthread_t team[4];
    for (int i = 0; i < 4; i++)
        pthread_create(team + i, NULL, exchange, tags + i);
    for (int i = 0; i < 4; i++)
        pthread_join(team[i], NULL);
}

static int late_query(void *state, MPI_Status *status)
{
    (void)state;
    return MPI_Status_set_cancelled(status, 0);
}

static int late_free(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int late_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static void polls(void)
{
    MPI_Request request;
    int found;
    MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    for (int i = 0; i < 100000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Request late;
    MPI_Grequest_start(late_query, late_free, late_cancel, NULL, &late);
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Request both[] = {request, late};
    found = 0;
    for (int i = 1; !found; i++) {
        if (i == 100000)
            MPI_Grequest_complete(late); /* unrecorded, so the streak goes on */
        MPI_Testall(2, both, &found, (MPI_Status[2]){0});
    }
}

static void flood(void)
{
    for (int i = 0; i < 100000; i++)
        MPI_Sendrecv(out, 2, MPI_INT, 0, 0, in, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* 100,000 FLOPs for each rank's number plus one. */
__attribute__((noipa)) static double work(int steps, double x)
{
    for (int i = 0; i < steps; i++)
        x += 0.5;
    return x;
}

static void ring(void)
{
    out[0] = work(100000 * (rank + 1), 0);
    for (int i = 0; i < 5; i++) {
        MPI_Sendrecv(out, 1, MPI_DOUBLE, right, 0, in, 1, MPI_DOUBLE, left, 0, WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
    printf("rank %d got %.0f with %s on its host\n", rank, in[0], getenv("HEADROOM_RANKS"));
}

static void rank_1_ends(void (*end)(void))
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        end();
    MPI_Barrier(WORLD);
}

/* Its event file can grow no further. */
static void flood_with_no_room(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 18, 1 << 18});
    flood();
}

static void end_by_signal(void)
{
    raise(SIGKILL);
}

static void end_by_abort(void)
{
    MPI_Abort(WORLD, 5);
}

static void killed(void)
{
    rank_1_ends(end_by_signal);
}

static void aborted(void)
{
    rank_1_ends(end_by_abort);
}

static void unfinalized(void)
{
    MPI_Barrier(WORLD);
    exit(0);
}

/* A handle passes to a communicator with other ranks through calls that Headroom does not see. */
static void unseen(void)
{
    MPI_Comm ours;
    MPI_Comm_dup(WORLD, &ours);
    ((__typeof__(MPI_Comm_free) *)dlsym(RTLD_DEFAULT, "MPI_Comm_free"))(&ours);
    ((__typeof__(MPI_Comm_split) *)dlsym(RTLD_DEFAULT, "MPI_Comm_split"))(WORLD, 0, -rank, &ours);
    int counts[RANKS] = {1, 1, 1}, starts[RANKS] = {0, 1, 2}, is_root = rank == RANKS - 1;
    MPI_Gatherv(out, 1, MPI_INT, in, is_root ? counts : NULL, starts, MPI_INT, 0, ours);
    MPI_Gather(out, 1, MPI_INT, in, 1, is_root ? MPI_INT : MPI_DATATYPE_NULL, 0, ours);
}

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {CASE(point_to_point),     CASE(collectives), CASE(version_4), CASE(communicators),
             CASE(windows_and_files),  CASE(threads),     CASE(polls),     CASE(flood),
             CASE(flood_with_no_room), CASE(ring),        CASE(killed),    CASE(aborted),
             CASE(unfinalized),        CASE(unseen)};

int main(int argc, char **argv)
{
    int size, provided;
    if (strcmp(argv[1], "threads") == 0)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    MPI_Finalize();
    return argc > 2 ? atoi(argv[2]) : 0;
}
