#include "machine/parallel.h"

#include <math.h>
#include <stdlib.h>

const char *const hr_openmp_library_names[] = {"gnu", "llvm"};
const char *const hr_construct_names[] = {"fork_join", "barrier", "reduction",
                                          "static",    "dynamic", "guided"};
const char *const hr_mpi_library_names[] = {"openmpi", "mpich"};
const char *const hr_node_link_names[] = {"within_node", "between_nodes"};

void hr_parallel_costs_free(hr_parallel_costs *costs)
{
    free(costs->openmp.items);
    free(costs->core_latencies.items);
    free(costs->numa_bandwidths.items);
    free(costs->file.folder);
    free(costs->message_times.items);
    free(costs->message_costs.items);
    HR_EACH (device, costs->devices)
        free(device->name);
    free(costs->devices.items);
    *costs = (hr_parallel_costs){0};
}

/* Pieces may be in any order. A message under the first piece costs that piece's latency. */
static double route_cost_s(const hr_message_pieces *pieces, hr_route route, double bytes)
{
    const hr_message_piece *first = NULL, *holder = NULL;
    HR_EACH (piece, *pieces) {
        if (piece->route.mpi != route.mpi || piece->route.link != route.link)
            continue;
        if (!first || piece->from_bytes < first->from_bytes)
            first = piece;
        if ((double)piece->from_bytes <= bytes &&
            (!holder || piece->from_bytes > holder->from_bytes))
            holder = piece;
    }
    if (!holder)
        return first ? first->latency_s : NAN;
    return holder->latency_s + (bytes - (double)holder->from_bytes) / holder->bytes_per_s;
}

double hr_message_cost_s(const hr_message_pieces *pieces, hr_route route, double bytes)
{
    double time_s = route_cost_s(pieces, route, bytes);
    for (route.mpi = 0; isnan(time_s) && route.mpi < HR_MPI_LIBRARIES; route.mpi++)
        time_s = route_cost_s(pieces, route, bytes);
    return time_s;
}
