/* Without MPI: a library of stubs for it, as serial builds of MUMPS, PETSc and LAMMPS bring, or
 * with no -DNAME a program that looks for MPI and then starts the libraries that it is given. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef NAME

int MPI_Init(int *argc, char ***argv)
{
    return printf("%s starts with %p %p\n", NAME, (void *)argc, (void *)argv) < 0;
}

void solve(void)
{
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
    for (int i = 1; i < argc; i++)
        ((void (*)(void))dlsym(dlopen(argv[i], RTLD_NOW), "solve"))();
}

#endif
