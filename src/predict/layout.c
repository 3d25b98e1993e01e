/* Where the ranks were and will be, and what each did outside MPI. */
#include "predict/parts.h"

#include <math.h>
#include <stdlib.h>

/* Processes that live side by side share the wall. */
static double processes_at_once(const hr_scenario *scenario)
{
    double life_s = 0;
    HR_EACH (process, scenario->profile->openmp.processes)
        life_s += process->life_s;
    return scenario->profile->parallel.has_mpi
               ? 1
               : fmax(1, life_s / scenario->profile->recording->run.wall_s);
}

static void teams_note(hr_scenario *scenario)
{
    const hr_openmp *openmp = &scenario->profile->openmp;
    const hr_trace *trace = &scenario->profile->recording->trace;
    double at_once = processes_at_once(scenario);
    HR_EACH (process, openmp->processes) {
        uint32_t rank = trace->processes.items[process->process].rank;
        if (scenario->profile->parallel.has_mpi && rank >= scenario->ranks)
            continue;
        hr_rank_load *load = &scenario->loads[rank < scenario->ranks ? rank : 0];
        load->parallel_s += process->parallel_s / at_once;
        for (size_t i = 0; i < process->thread_count; i++)
            load->work_s += openmp->threads.items[process->first_thread + i].state_s[HR_OMP_WORK];
    }
    scenario->before.threads = 1;
    HR_EACH (region, openmp->regions)
        if (!region->nested)
            scenario->before.threads =
                (int)fmax(scenario->before.threads, round(region->team_size));
}

static void loads_find(hr_scenario *scenario)
{
    const hr_parallel *parallel = &scenario->profile->parallel;
    scenario->ranks = parallel->has_mpi ? (uint32_t)parallel->ranks.count : 1;
    scenario->loads = hr_allocate(scenario->ranks, sizeof *scenario->loads);
    teams_note(scenario);
    for (uint32_t rank = 0; rank < scenario->ranks; rank++) {
        hr_rank_load *load = &scenario->loads[rank];
        double useful_s = scenario->profile->recording->run.wall_s;
        if (parallel->has_mpi) {
            const hr_rank_balance *balance = &parallel->ranks.items[rank];
            useful_s = fmax(0, balance->useful_s);
            load->recorded_node = load->node = balance->node < scenario->ranks ? balance->node : 0;
            if (parallel->hybrid_kind == HR_HYBRID_MULTIPLE) {
                load->parallel_s = fmax(0, load->parallel_s - balance->mpi_s);
                load->work_s = fmax(0, load->work_s - balance->mpi_s);
            }
        }
        load->parallel_s = fmin(load->parallel_s, useful_s);
        load->serial_s = useful_s - load->parallel_s;
    }
}

static void nodes_count(const hr_scenario *scenario, struct hr_layout *layout)
{
    uint32_t *counts = hr_allocate(scenario->ranks, sizeof *counts);
    layout->nodes = layout->ranks_per_node = 0;
    for (uint32_t rank = 0; rank < scenario->ranks; rank++) {
        uint32_t count = ++counts[scenario->loads[rank].node];
        if (count == 1)
            layout->nodes++;
        layout->ranks_per_node = count > layout->ranks_per_node ? count : layout->ranks_per_node;
    }
    free(counts);
}

/* More threads than the machine file has CPUs took turns only if they kept just those busy. */
static void cpus_find(hr_scenario *scenario)
{
    const hr_profile *profile = scenario->profile;
    const hr_run *run = &profile->recording->run;
    int stated = profile->machine->threads, target = scenario->processor->threads;
    double busy = (run->user_s + run->kernel_s) / run->wall_s / scenario->before.nodes;
    bool fitted = (double)scenario->before.ranks_per_node * scenario->before.threads <= stated;
    bool took_turns = busy > 0.7 * stated && busy < 1.1 * stated;
    scenario->before.cpus = fitted || took_turns ? (double)stated : INFINITY;
    scenario->after.cpus = scenario->before.cpus;
    if (target != stated)
        scenario->after.cpus = target ? (double)target : INFINITY;
}

/* 0 leaves the ranks where they were: so they stay unless they do not fit and can go elsewhere. */
static uint32_t ranks_per_node_choose(const hr_scenario *scenario)
{
    const struct hr_layout *before = &scenario->before, *after = &scenario->after;
    if (scenario->what_if->ranks_per_node)
        return scenario->what_if->ranks_per_node;
    double wanted = (double)before->ranks_per_node * after->threads;
    bool is_tighter = wanted / after->cpus >
                      fmax(1, (double)before->ranks_per_node * before->threads / before->cpus);
    bool has_network =
        before->nodes > 1 || hr_scenario_target_link(scenario, HR_LINK_BETWEEN_NODES).is_known;
    return is_tighter && has_network ? (uint32_t)fmax(1, after->cpus / after->threads) : 0;
}

void hr_scenario_lay_out(hr_scenario *scenario)
{
    loads_find(scenario);
    nodes_count(scenario, &scenario->before);
    scenario->after = scenario->before;
    if (scenario->what_if->threads)
        scenario->after.threads = scenario->what_if->threads;
    cpus_find(scenario);
    uint32_t per_node = ranks_per_node_choose(scenario);
    for (uint32_t rank = 0; per_node && rank < scenario->ranks; rank++)
        scenario->loads[rank].node = rank / per_node;
    nodes_count(scenario, &scenario->after);
}
