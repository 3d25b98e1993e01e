// Leaves calls of MPI through their callbacks, by an exception or a longjmp. Barriers follow each
// time, from higher, equal and lower places in the stack.
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <mpi.h>

static bool throws, stays;
static std::jmp_buf landing;

static void escape()
{
    if (throws)
        throw 1;
    std::longjmp(landing, 1);
}

static void attempt(void (*call)())
{
    try {
        if (!setjmp(landing))
            call();
        else
            std::puts("jumped");
    } catch (int) {
        std::puts("caught");
    }
}

static void send_badly()
{
    int x = 0;
    MPI_Send(&x, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    std::puts("returned");
}

// With `stays`, it escapes from a second call and catches that, so it is still inside the first.
static void handler(MPI_Comm *, int *, ...)
{
    if (!stays)
        escape();
    stays = false;
    attempt(send_badly);
    MPI_Barrier(MPI_COMM_SELF);
}

static int attribute_copy(MPI_Comm, int, void *, void *, void *, int *)
{
    escape();
    return MPI_SUCCESS;
}

static void duplicate()
{
    int key;
    MPI_Comm copy;
    MPI_Comm_create_keyval(attribute_copy, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
}

// So many polls that most are made untimed.
static void poll_badly()
{
    for (int i = 0, flag; i <= 100000; i++)
        MPI_Iprobe(i < 100000 ? 0 : 99, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

template <int bytes> __attribute__((noinline)) static void barrier_below()
{
    char room[bytes];
    if (!throws) // only this shows that a longjmp has left the call above
        std::memset(room, 0, sizeof room);
    __asm__ volatile("" : : "r"(room) : "memory");
    MPI_Barrier(MPI_COMM_WORLD);
    __asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char **argv)
{
    throws = std::strcmp(argv[1], "throw") == 0;
    MPI_Init(&argc, &argv);
    MPI_Errhandler errors;
    MPI_Comm_create_errhandler(handler, &errors);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, errors);
    for (auto call : {send_badly, poll_badly, duplicate}) {
        attempt(call);
        barrier_below<100000>();
        barrier_below<16>();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    stays = true;
    send_badly();
    return MPI_Finalize();
}
