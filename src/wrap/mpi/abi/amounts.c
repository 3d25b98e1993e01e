/* The bytes of a call are those of its buffers, as the program describes them. An argument that the
 * standard says is ignored may hold anything, and is never looked at. */
#include "wrap/mpi/abi/recorder.h"

// NOLINTBEGIN(performance-no-int-to-ptr): arguments are kept in words

static uint64_t items_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static inline MPI_Count count_of(const hr_record *record, char letter)
{
    return record->call->large ? HR_ARGUMENT(MPI_Count, record, letter)
                               : HR_ARGUMENT(int, record, letter);
}

static inline uint64_t buffer_bytes(const hr_record *record, char count, char type)
{
    return items_bytes(count_of(record, count), HR_ARGUMENT(MPI_Datatype, record, type));
}

/* The count of a partitioned send is that of each partition, and always an MPI_Count. */
static uint64_t partitions_bytes(const hr_record *record)
{
    return items_bytes(HR_ARGUMENT(int, record, 'u') * HR_ARGUMENT(MPI_Count, record, 'n'),
                       HR_ARGUMENT(MPI_Datatype, record, 't'));
}

void hr_amounts_of_send(const hr_record *record, const hr_communicator *on, uint64_t *values)
{
    int peer = HR_ARGUMENT(int, record, 'p');
    if (peer == MPI_PROC_NULL)
        return;
    values[HR_MPI_PEER] = hr_communicator_peer(on, peer);
    values[HR_MPI_BYTES] =
        HR_HAS(record, 'u') ? partitions_bytes(record) : buffer_bytes(record, 'n', 't');
    values[HR_MPI_TAG] = (uint64_t)HR_ARGUMENT(int, record, 'g');
}

void hr_amounts_of_posting(const hr_record *record, const hr_communicator *on, uint64_t *values)
{
    int peer = HR_ARGUMENT(int, record, 'P'), tag = HR_ARGUMENT(int, record, 'G');
    if (peer == MPI_PROC_NULL)
        return;
    values[HR_MPI_PEER] = tag == MPI_ANY_TAG ? 0 : hr_communicator_peer(on, peer);
    values[HR_MPI_BYTES] =
        HR_HAS(record, 'N') ? buffer_bytes(record, 'N', 'T') : buffer_bytes(record, 'n', 't');
    values[HR_MPI_TAG] = tag == MPI_ANY_TAG ? 0 : (uint64_t)tag;
}

static uint64_t status_bytes(const MPI_Status *status)
{
    int count = 0;
    PMPI_Get_count(status, MPI_BYTE, &count);
    MPI_Count bytes = count;
    if (count == MPI_UNDEFINED)
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

void hr_amounts_of_status(const MPI_Status *status, const hr_communicator *on, uint64_t *values)
{
    if (status->MPI_SOURCE < 0)
        return;
    values[HR_MPI_PEER] = hr_communicator_peer(on, status->MPI_SOURCE);
    values[HR_MPI_BYTES] = status_bytes(status);
    values[HR_MPI_TAG] = (uint64_t)status->MPI_TAG;
}

/* The letters of one direction of a collective. */
typedef struct {
    char count, each, counts, type, types;
} side;

static const side SENDING = {'n', 'e', 'v', 't', 'w'}, RECEIVING = {'N', 'E', 'V', 'T', 'W'};

/* For the partners from `first` up to `end`. */
static uint64_t side_bytes(const hr_record *record, side s, int first, int end)
{
    if (HR_HAS(record, s.count))
        return buffer_bytes(record, s.count, s.type);
    if (HR_HAS(record, s.each))
        return end > first ? (uint64_t)(end - first) * buffer_bytes(record, s.each, s.type) : 0;
    uint64_t bytes = 0;
    MPI_Count items = 0;
    for (int i = first; HR_HAS(record, s.counts) && i < end; i++) {
        MPI_Count count = record->call->large ? HR_ARGUMENT(MPI_Count *, record, s.counts)[i]
                                              : HR_ARGUMENT(int *, record, s.counts)[i];
        if (HR_HAS(record, s.types))
            bytes += items_bytes(count, HR_ARGUMENT(MPI_Datatype *, record, s.types)[i]);
        else
            items += count;
    }
    return bytes + items_bytes(items, HR_ARGUMENT(MPI_Datatype, record, s.type));
}

static void neighbours_count(MPI_Comm handle, int rank, int *sources, int *destinations)
{
    int kind = MPI_UNDEFINED, weighted;
    *sources = *destinations = 0;
    PMPI_Topo_test(handle, &kind);
    if (kind == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(handle, sources, destinations, &weighted);
    } else if (kind == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(handle, rank, sources);
        *destinations = *sources;
    } else if (kind == MPI_CART) {
        PMPI_Cartdim_get(handle, sources);
        *destinations = *sources *= 2;
    }
}

typedef struct {
    bool sends, receives;
} role;

static role role_of(const hr_record *record, const hr_communicator *on, uint64_t *root_peer)
{
    if (!HR_HAS(record, 'R'))
        return (role){true, true};
    int root = HR_ARGUMENT(int, record, 'R');
    bool is_root = on->remote_size ? root == MPI_ROOT : root == on->rank;
    bool is_leaf = on->remote_size ? root >= 0 : true;
    *root_peer = is_root ? (uint64_t)on->world_ranks[on->rank] + 1 : hr_communicator_peer(on, root);
    if (record->shape->action == HR_MPI_ALL_TO_ONE)
        return (role){is_leaf, is_root};
    return (role){is_root, is_leaf && !(is_root && !HR_HAS(record, 'T'))};
}

/* A call that is not seen may have freed the handle, and MPI given it to another communicator. The
 * recorder would then read arguments that only a root sets, or past the program's arrays. */
static bool is_outdated(const hr_record *record, const hr_communicator *on, role part)
{
    MPI_Comm handle = HR_ARGUMENT(MPI_Comm, record, 'c');
    if (handle == MPI_COMM_WORLD)
        return false;
    bool has_arrays = HR_HAS(record, 'v') || HR_HAS(record, 'V');
    bool is_root = HR_HAS(record, 'R') && HR_HAS(record, 'T') && part.sends && part.receives;
    int rank = on->rank, size = on->size, remote_size = 0, is_inter = 0;
    if (has_arrays || is_root)
        PMPI_Comm_rank(handle, &rank);
    if (!has_arrays)
        return rank != on->rank;
    PMPI_Comm_size(handle, &size);
    PMPI_Comm_test_inter(handle, &is_inter);
    if (is_inter)
        PMPI_Comm_remote_size(handle, &remote_size);
    return rank != on->rank || size != on->size || remote_size != on->remote_size;
}

/* With MPI_IN_PLACE, a rank's own share counts as it would with two buffers. */
void hr_amounts_of_collective(const hr_record *record, const hr_communicator *on, uint64_t *values)
{
    if (!on)
        return;
    /* A broadcast or a reduction describes its data once. */
    side receiving = HR_HAS(record, 'T') || HR_HAS(record, 'W') ? RECEIVING : SENDING;
    bool once = receiving.count == SENDING.count;
    int sources = on->remote_size && !once ? on->remote_size : on->size, destinations = sources;
    if (record->shape->action == HR_MPI_NEIGHBOURS)
        neighbours_count(HR_ARGUMENT(MPI_Comm, record, 'c'), on->rank, &sources, &destinations);
    role part = role_of(record, on, &values[HR_MPI_PEER]);
    if (is_outdated(record, on, part))
        return;
    int own = on->rank;
    if (part.sends && HR_ARGUMENT(void *, record, 'b') != MPI_IN_PLACE)
        values[HR_MPI_BYTES] = side_bytes(record, SENDING, 0, destinations);
    else if (part.sends)
        values[HR_MPI_BYTES] = HR_HAS(record, 'n') ? side_bytes(record, RECEIVING, own, own + 1)
                                                   : side_bytes(record, RECEIVING, 0, sources);
    if (part.receives)
        values[HR_MPI_RECEIVED_BYTES] = once || HR_ARGUMENT(void *, record, 'B') == MPI_IN_PLACE
                                            ? side_bytes(record, SENDING, own, own + 1)
                                            : side_bytes(record, RECEIVING, 0, sources);
}

void hr_amounts_of_access(const hr_record *record, const hr_communicator *on, uint64_t *values)
{
    hr_mpi_action action = record->shape->action;
    if (HR_HAS(record, 'p')) {
        if (HR_ARGUMENT(int, record, 'p') == MPI_PROC_NULL)
            return;
        values[HR_MPI_PEER] = hr_communicator_peer(on, HR_ARGUMENT(int, record, 'p'));
    }
    uint64_t item = items_bytes(HR_HAS(record, '1'), HR_ARGUMENT(MPI_Datatype, record, '1'));
    bool only_fetches = HR_HAS(record, 'O') && HR_ARGUMENT(MPI_Op, record, 'O') == MPI_NO_OP;
    /* A read may meet the end of the file. */
    uint64_t received = action == HR_MPI_FILE_READ && HR_HAS(record, 's')
                            ? status_bytes(HR_ARGUMENT(MPI_Status *, record, 's'))
                            : item + buffer_bytes(record, 'N', 'T');
    if (action == HR_MPI_GET || action == HR_MPI_FILE_READ) {
        values[HR_MPI_BYTES] = received;
    } else {
        values[HR_MPI_BYTES] = only_fetches ? 0 : item + buffer_bytes(record, 'n', 't');
        values[HR_MPI_RECEIVED_BYTES] = received;
    }
}

inline __attribute__((always_inline)) void hr_amounts_tally(hr_stream *stream,
                                                            hr_event_tally *tally,
                                                            hr_mpi_action action,
                                                            const uint64_t *values)
{
    const unsigned inward =
        1U << HR_MPI_RECEIVE | 1U << HR_MPI_COMPLETE | 1U << HR_MPI_GET | 1U << HR_MPI_FILE_READ;
    uint64_t bytes = action == HR_MPI_PROBE ? 0 : values[HR_MPI_BYTES];
    tally->sums[inward >> action & 1 ? HR_SUM_RECEIVED_BYTES : HR_SUM_SENT_BYTES] += bytes;
    tally->sums[HR_SUM_RECEIVED_BYTES] += values[HR_MPI_RECEIVED_BYTES];
    if ((action == HR_MPI_SEND || action == HR_MPI_PUT) && values[HR_MPI_PEER]) {
        hr_event_tally *messages = hr_stream_tally(
            stream, HR_TALLY_MESSAGES, (values[HR_MPI_PEER] - 1) << 8 | hr_mpi_size_class(bytes));
        messages->sums[HR_SUM_CALLS]++;
        messages->sums[HR_SUM_SENT_BYTES] += bytes;
    }
}

// NOLINTEND(performance-no-int-to-ptr)
