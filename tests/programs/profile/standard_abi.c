/* With -DVERSION=N, a stand-in for an MPI of one rank with that version of the standard ABI.
 * Otherwise a program that sends 5 doubles to itself, and 5 to MPI_PROC_NULL. */
enum { WORLD = 0x101, DOUBLE = 0x214, BYTE = 0x247, PROC_NULL = -3 };

typedef struct {
    int source, tag, error, bytes, rest[4];
} status;

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Sendrecv(const void *out, int count, long type, int to, int tag, void *in, int room,
                 long in_type, int from, int in_tag, long on, status *result);

#ifndef VERSION
int main(void)
{
    double out[5] = {0}, in[5];
    MPI_Init(0, 0);
    MPI_Sendrecv(out, 5, DOUBLE, 0, 7, in, 5, DOUBLE, 0, 7, WORLD, 0);
    MPI_Sendrecv(out, 5, DOUBLE, PROC_NULL, 7, in, 5, DOUBLE, PROC_NULL, 7, WORLD, 0);
    return MPI_Finalize();
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Defines a call that gives one answer. */
#define CALL(name, answer, ...)                                                                    \
    int PMPI_##name(__VA_ARGS__)                                                                   \
    {                                                                                              \
        answer;                                                                                    \
        return 0;                                                                                  \
    }

CALL(Init, , int *argc, char ***argv)
CALL(Abi_get_version, *major = VERSION, int *major, int *minor)
CALL(Initialized, *flag = 1, int *flag)
CALL(Query_thread, *level = 0, int *level)
CALL(Comm_rank, *rank = on == WORLD ? 0 : -1, long on, int *rank)
CALL(Comm_size, *size = on == WORLD ? 1 : 0, long on, int *size)
CALL(Comm_test_inter, *flag = 0, long on, int *flag)
CALL(Type_size_x, *size = type == DOUBLE ? 8 : 0, long type, long *size)
CALL(Get_count, *count = type == BYTE ? of->bytes : 0, const status *of, long type, int *count)
CALL(Cartdim_get, , void)
CALL(Comm_group, , void)
CALL(Comm_remote_group, , void)
CALL(Comm_remote_size, , void)
CALL(Dist_graph_neighbors_count, , void)
CALL(Get_elements_x, , void)
CALL(Graph_neighbors_count, , void)
CALL(Group_free, , void)
CALL(Group_translate_ranks, , void)
CALL(Test_cancelled, , void)
CALL(Topo_test, , void)

int MPI_Init(int *argc, char ***argv) __attribute__((alias("PMPI_Init")));

int MPI_Finalize(void)
{
    return 0;
}

int MPI_Sendrecv(const void *out, int count, long type, int to, int tag, void *in, int room,
                 long in_type, int from, int in_tag, long on, status *result)
{
    if (result)
        *result = (status){.source = from, .tag = tag, .bytes = from == PROC_NULL ? 0 : 8 * count};
    return 0;
}
#endif
