/* A plug-in for the program in mpi_stubs.c. It asks what MPI has, from its constructor on. With
 * -DREAL it also uses MPI, and with -DNEEDY it cannot be loaded without. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef REAL
#include <mpi.h>
#endif

#ifdef NEEDY
int MPI_Barrier();
int (*needed)() = MPI_Barrier;
#endif

extern const char weak_abort[] __asm__("MPI_Abort") __attribute__((weak));
extern const char weak_large[] __asm__("MPI_Bcast_c") __attribute__((weak));

__attribute__((constructor)) static void ask(void)
{
    printf("plug-in finds %d %d %d\n", weak_abort != NULL, weak_large != NULL,
           dlsym(dlopen(NULL, RTLD_NOW), "MPI_Abort") != NULL);
}

void solve(void)
{
#ifdef REAL
    int started, one = 1, sum = 0;
    MPI_Initialized(&started);
    if (!started)
        MPI_Init(NULL, NULL);
    dlopen("/no/such/library", RTLD_NOW);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("sum %d, dlerror %d\n", sum, dlerror() != NULL);
    if (started)
        MPI_Finalize();
#endif
    ask();
}
