/* What the recorder needs of version 1 of the standard ABI (MPI 5.0, chapter 20). The standard
 * fixes these types and values, so this recorder is built with no MPI installed. */
#ifndef HR_WRAP_MPI_STANDARD_MPI_H
#define HR_WRAP_MPI_STANDARD_MPI_H

#include <stdint.h>

typedef int64_t MPI_Count;
typedef struct MPI_ABI_Comm *MPI_Comm;
typedef struct MPI_ABI_Datatype *MPI_Datatype;
typedef struct MPI_ABI_File *MPI_File;
typedef struct MPI_ABI_Group *MPI_Group;
typedef struct MPI_ABI_Op *MPI_Op;
typedef struct MPI_ABI_Request *MPI_Request;
typedef struct MPI_ABI_Win *MPI_Win;

typedef struct {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_internal[5];
} MPI_Status;

#define MPI_NO_OP ((MPI_Op)0x3d)
#define MPI_COMM_NULL ((MPI_Comm)0x100)
#define MPI_COMM_WORLD ((MPI_Comm)0x101)
#define MPI_REQUEST_NULL ((MPI_Request)0x180)
#define MPI_BYTE ((MPI_Datatype)0x247)
#define MPI_IN_PLACE ((void *)1)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)

enum { MPI_SUCCESS = 0, MPI_ANY_TAG = -2, MPI_PROC_NULL = -3, MPI_ROOT = -4 };
enum { MPI_UNDEFINED = -32766, MPI_CART = 211, MPI_GRAPH = 212, MPI_DIST_GRAPH = 213 };
enum {
    MPI_THREAD_SINGLE = 0,
    MPI_THREAD_FUNNELED = 1024,
    MPI_THREAD_SERIALIZED = 2048,
    MPI_THREAD_MULTIPLE = 4096,
};

#pragma GCC visibility push(default)
int PMPI_Cartdim_get(MPI_Comm handle, int *dimensions);
int PMPI_Comm_group(MPI_Comm handle, MPI_Group *group);
int PMPI_Comm_rank(MPI_Comm handle, int *rank);
int PMPI_Comm_remote_group(MPI_Comm handle, MPI_Group *group);
int PMPI_Comm_remote_size(MPI_Comm handle, int *size);
int PMPI_Comm_size(MPI_Comm handle, int *size);
int PMPI_Comm_test_inter(MPI_Comm handle, int *is_inter);
int PMPI_Dist_graph_neighbors_count(MPI_Comm handle, int *sources, int *destinations,
                                    int *is_weighted);
int PMPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count);
int PMPI_Get_elements_x(const MPI_Status *status, MPI_Datatype type, MPI_Count *count);
int PMPI_Graph_neighbors_count(MPI_Comm handle, int rank, int *count);
int PMPI_Group_free(MPI_Group *group);
int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                               int *translated);
int PMPI_Initialized(int *is_started);
int PMPI_Query_thread(int *level);
int PMPI_Test_cancelled(const MPI_Status *status, int *is_cancelled);
int PMPI_Topo_test(MPI_Comm handle, int *kind);
int PMPI_Type_size_x(MPI_Datatype type, MPI_Count *size);
#pragma GCC visibility pop

#endif
