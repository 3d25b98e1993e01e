/* With -DLIBRARY, a stand-in for an MPI with the standard ABI; otherwise a program that starts it.
 */
#ifdef LIBRARY
int PMPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Init(int *argc, char ***argv) __attribute__((alias("PMPI_Init")));
#else
int MPI_Init(int *argc, char ***argv);

int main(void)
{
    return MPI_Init(0, 0);
}
#endif
