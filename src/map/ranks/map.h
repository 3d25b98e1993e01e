/* Which rank goes on which host and core, so that little of its traffic leaves either.
 *
 * graph.c sums a trace's messages by pair of ranks, and map.c cuts that graph by host and then
 * within each. map/run/rank_plan.h brings the hosts, and Scotch for the cuts. */
#ifndef HR_MAP_RANKS_MAP_H
#define HR_MAP_RANKS_MAP_H

#include "recording/recording.h"

typedef struct {
    uint32_t peer;
    double bytes; /* both ways together */
} hr_rank_edge;

/* Point-to-point traffic between different ranks. Each edge is there at both of its ends. */
typedef struct {
    uint32_t ranks;
    uint32_t *first; /* by rank and one more, into edges */
    hr_rank_edge *edges;
    double bytes;
} hr_rank_graph;

/* Unlike the matrix of hr_parallel, it has every rank apart, however many there are. */
hr_rank_graph hr_rank_graph_create(const hr_recording *recording);
void hr_rank_graph_free(hr_rank_graph *graph);

typedef struct {
    char *name;
    uint32_t slots;
} hr_rank_host;

typedef HR_ARRAY(hr_rank_host) hr_rank_hosts;

typedef enum {
    HR_DOMAIN_HOST,
    HR_DOMAIN_PACKAGE,
    HR_DOMAIN_NUMA,
    HR_DOMAIN_CACHE,
    HR_DOMAINS
} hr_domain;

/* The place of one rank. Seats of one domain are adjacent. */
typedef struct {
    uint32_t within[HR_DOMAINS];
    uint32_t first_core, cores; /* in hwloc's logical order */
} hr_seat;

/* Every host is taken to be like this. */
typedef struct {
    uint32_t count; /* 0 if unknown: then there are `per_slot` for each slot */
    uint32_t per_slot;
    const hr_seat *places; /* by core; NULL if unknown */
} hr_host_cores;

/* Fills the hosts' slots in order, as launchers do; there must be enough. The slots of a host get
 * equal shares of its cores. For free(). */
hr_seat *hr_seats_fill(hr_rank_hosts hosts, hr_host_cores cores, uint32_t ranks);

/* A graph to cut into parts of about the given sizes, with little weight between them. */
typedef struct {
    int32_t vertices, parts;
    const int32_t *first, *peers, *weights; /* compressed rows */
    const int32_t *sizes;
} hr_cut_request;

/* Sets each vertex's part, or returns false. Each trial gives another answer, the same each time.
 */
typedef bool hr_graph_cutter(const hr_cut_request *request, int trial, int32_t *part);

/* Improves `seat_of`, which gives each rank a seat of its own. It minimises the traffic between
 * hosts, and then within each host, level by level. That between hosts never rises. */
void hr_ranks_place(const hr_rank_graph *graph, const hr_seat *seats, hr_graph_cutter *cut,
                    uint32_t *seat_of);

/* The traffic that leaves each kind of domain. What leaves a host leaves its package too. */
void hr_ranks_traffic(const hr_rank_graph *graph, const hr_seat *seats, const uint32_t *seat_of,
                      double bytes[HR_DOMAINS]);

typedef struct {
    uint32_t ranks;
    hr_rank_hosts hosts;
    hr_seat *seats;
    uint32_t *seat_of;
    bool is_as_recorded; /* the placement before; else that has the ranks in order */
    bool has_topology;
    double bytes, before_bytes[HR_DOMAINS], after_bytes[HR_DOMAINS];
} hr_rank_plan;

#endif
