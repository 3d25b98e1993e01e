#include "map/run/rank_plan.h"

#include "launch/open.h"
#include "map/files/host_list.h"
#include "platform/core_places.h"
#include "platform/module.h"

#include <stdlib.h>

/* The hosts of the run, each with the ranks that it had, in their order. */
static bool recorded_seat(const hr_recording *recording, hr_rank_plan *plan, hr_error *error)
{
    for (size_t i = 0; i == 0 || i < recording->hosts.count; i++) {
        const char *name =
            recording->hosts.count ? recording->hosts.items[i].name : recording->run.host;
        if (!name || !hr_host_name_is_plain(name))
            return hr_fail(error, "the recording has no usable name for a host; give --hosts");
        HR_PUSH(plan->hosts, (hr_rank_host){hr_string_copy(name), 0});
    }
    uint32_t *first = hr_allocate(plan->hosts.count + 1, sizeof *first);
    HR_EACH (process, recording->trace.processes)
        if (process->rank < plan->ranks)
            plan->seat_of[process->rank] = plan->hosts.items[process->host].slots++;
    for (size_t i = 0; i < plan->hosts.count; i++)
        first[i + 1] = first[i] + plan->hosts.items[i].slots;
    HR_EACH (process, recording->trace.processes)
        if (process->rank < plan->ranks)
            plan->seat_of[process->rank] += first[process->host];
    free(first);
    return true;
}

static bool ranks_check(const hr_recording *recording, hr_host_cores *cores, hr_error *error)
{
    uint32_t ranks = recording->trace.ranks, present = 0;
    HR_EACH (process, recording->trace.processes) {
        if (process->rank < ranks)
            present++;
        if (process->threads.count > cores->per_slot)
            cores->per_slot = (uint32_t)process->threads.count;
    }
    if (!ranks)
        return hr_fail(error, "this recording has no MPI ranks to place; record one with "
                              "`headroom run -- mpirun ...`");
    return present == ranks || hr_fail(error,
                                       "the recording lacks %u of its %u ranks, so their "
                                       "traffic is unknown; record the run again",
                                       ranks - present, ranks);
}

static hr_seat *seats_of_cores(hr_core_places places)
{
    hr_seat *seats = hr_allocate(places.count, sizeof *seats);
    for (size_t i = 0; i < places.count; i++) {
        seats[i].within[HR_DOMAIN_PACKAGE] = places.items[i].package;
        seats[i].within[HR_DOMAIN_NUMA] = places.items[i].numa_node;
        seats[i].within[HR_DOMAIN_CACHE] = places.items[i].cache;
    }
    return seats;
}

static bool plan_improve(const hr_recording *recording, hr_rank_plan *plan, hr_error *error)
{
    hr_graph_cutter *cut = (hr_graph_cutter *)hr_module_load("scotch", "hr_scotch_cut", error);
    if (!cut)
        return false;
    hr_rank_graph graph = hr_rank_graph_create(recording);
    plan->bytes = graph.bytes;
    hr_ranks_traffic(&graph, plan->seats, plan->seat_of, plan->before_bytes);
    hr_ranks_place(&graph, plan->seats, cut, plan->seat_of);
    hr_ranks_traffic(&graph, plan->seats, plan->seat_of, plan->after_bytes);
    hr_rank_graph_free(&graph);
    return true;
}

bool hr_rank_plan_make(const char *folder, const char *hosts, const char *topology,
                       hr_rank_plan *plan, hr_error *error)
{
    *plan = (hr_rank_plan){.is_as_recorded = !hosts, .has_topology = topology};
    hr_recording recording;
    hr_machine machine;
    if (!hr_recording_open(folder, &recording, &machine, error))
        return false;
    hr_host_cores cores = {.count = hosts ? 0 : (uint32_t)machine.cores, .per_slot = 1};
    hr_core_places places = {0};
    bool ok = ranks_check(&recording, &cores, error);
    plan->ranks = ok ? recording.trace.ranks : 0;
    plan->seat_of = hr_allocate(plan->ranks, sizeof *plan->seat_of);
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        plan->seat_of[rank] = rank;
    ok = ok && (!topology || hr_core_places_read(topology, &places, error)) &&
         (hosts ? hr_hosts_read(hosts, plan->ranks, &plan->hosts, error)
                : recorded_seat(&recording, plan, error));
    hr_seat *by_core = seats_of_cores(places);
    if (topology)
        cores = (hr_host_cores){.count = (uint32_t)places.count, .places = by_core};
    plan->seats = ok ? hr_seats_fill(plan->hosts, cores, plan->ranks) : NULL;
    ok = ok && plan_improve(&recording, plan, error);
    free(by_core);
    free(places.items);
    hr_recording_free(&recording);
    hr_machine_free(&machine);
    return ok;
}

void hr_rank_plan_free(hr_rank_plan *plan)
{
    hr_hosts_free(&plan->hosts);
    free(plan->seats);
    free(plan->seat_of);
}
