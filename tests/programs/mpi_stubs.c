/* Without MPI: a library of stubs for it, as serial builds of MUMPS, PETSc and LAMMPS bring, or
 * with no -DNAME a program that looks for MPI and then starts the libraries that it is given. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef NAME

int MPI_Init(int *argc, char ***argv)
{
    return printf("%s starts with %p %p\n", NAME, (void *)argc, (void *)argv) < 0;
}

int MPI_Barrier(int communicator)
{
    return communicator;
}

/* Not MPI's, whatever its name. */
double mpi_start_(double x, long a, long b, long c, long d, long e, long f, long g)
{
    return x + (double)(a + b + c + d + e + f + g);
}

void solve(void)
{
    printf("own %g\n", mpi_start_(0.5, 1, 2, 3, 4, 5, 6, 7));
    printf("barrier %d\n", MPI_Barrier(5));
    printf("status %d\n", MPI_Init(NULL, NULL));
}

#else

__attribute__((weak)) int MPI_Init(int *argc, char ***argv);
__attribute__((weak)) int MPI_Finalize(void);
__attribute__((weak)) void mpi_barrier_(int *communicator, int *error);

static void (*volatile barrier)(int *, int *) = mpi_barrier_;

int main(int argc, char **argv)
{
    printf("weak %d %d %d\n", MPI_Init != NULL, MPI_Finalize != NULL, barrier != NULL);
    printf("dlsym %d %d\n", dlsym(RTLD_DEFAULT, "MPI_Init") != NULL,
           dlsym(dlopen(NULL, RTLD_NOW), "PMPI_Send") != NULL);
    if (MPI_Init)
        printf("status %d\n", MPI_Init(NULL, NULL));
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], getenv("LAZY") ? RTLD_LAZY : RTLD_NOW);
        if (library)
            ((void (*)(void))dlsym(library, "solve"))();
        else
            puts("not loaded");
    }
}

#endif
