/* OpenMP regions with another number of threads, or on another machine. */
#include "predict/parts.h"
#include "recording/library.h"

#include <math.h>

/* For a machine with no measured overheads: what each doubling of a team adds to a fork and join.
 */
static const double usual_doubling_s = 0.5e-6;

static hr_openmp_library library_of(const hr_recording *recording)
{
    for (uint32_t i = 0; i < recording->modules.count; i++)
        if (hr_module_kind_at(recording, i) == HR_MODULE_GNU_OPENMP)
            return HR_OPENMP_GNU;
    return HR_OPENMP_LLVM;
}

/* Linear in the logarithm of the threads, through the two nearest teams; NAN with fewer. */
static double fork_join_s(const hr_machine *machine, hr_openmp_library library, double threads)
{
    const hr_openmp_overhead *near[2] = {NULL, NULL};
    double at = log2(threads), apart[2] = {INFINITY, INFINITY};
    HR_EACH (row, machine->parallel.openmp) {
        double distance = fabs(log2(row->threads) - at);
        if (row->construct != HR_CONSTRUCT_FORK_JOIN || row->runtime != library ||
            distance >= apart[1] || (near[0] && near[0]->threads == row->threads))
            continue;
        int place = distance < apart[0] ? 0 : 1;
        near[1] = near[0], apart[1] = apart[0];
        near[place] = row, apart[place] = distance;
    }
    if (!near[0] || !near[1])
        return NAN;
    double slope =
        (near[1]->time_s - near[0]->time_s) / log2(1.0 * near[1]->threads / near[0]->threads);
    return fmax(0, near[0]->time_s + slope * (at - log2(near[0]->threads)));
}

/* What a fork and join takes more than it did. */
static double fork_gain_s(const hr_scenario *scenario, double threads, double new_threads)
{
    const hr_profile *profile = scenario->profile;
    hr_openmp_library library = library_of(profile->recording);
    double before_s = fork_join_s(profile->machine, library, threads);
    double after_s = fork_join_s(scenario->processor, library, new_threads);
    if (isnan(before_s))
        before_s = fork_join_s(scenario->processor, library, threads);
    if (isnan(after_s))
        after_s = fork_join_s(profile->machine, library, new_threads);
    if (!isnan(after_s))
        return after_s - before_s;
    scenario->out->doubts[HR_DOUBT_FORK_COST] |= new_threads != threads;
    return usual_doubling_s * log2(new_threads / threads);
}

/* Adds the region's new wall time to `sum`, over all its processes. A thread waits for the slowest
 * of the others, so waits keep their share of the work, and there are none in a team of one. */
static void region_add(const hr_scenario *scenario, const hr_openmp_region *region,
                       hr_predict_change last, hr_team_scale *sum)
{
    const double *state_s = region->state_s;
    double threads = region->team_size, new_threads = threads;
    bool is_kept_serial = threads < 1.5 && scenario->before.threads > 1;
    if (last >= HR_CHANGE_THREADS && !is_kept_serial)
        new_threads = fmax(1, threads * scenario->after.threads / scenario->before.threads);
    double uneven_s = (state_s[HR_OMP_BARRIER] + state_s[HR_OMP_TASKWAIT]) / threads;
    double locked_s =
        (state_s[HR_OMP_LOCK] + state_s[HR_OMP_CRITICAL] + state_s[HR_OMP_ORDERED]) / threads;
    double fork_s = (state_s[HR_OMP_FORK] + state_s[HR_OMP_JOIN]) / threads;
    double work_s = fmax(0, region->wall_s * region->processes - uneven_s - locked_s - fork_s);
    double rivals = threads > 1 ? (1 - 1 / new_threads) / (1 - 1 / threads) : 1;
    if (last >= HR_CHANGE_BALANCE && scenario->what_if->balanced)
        uneven_s = 0;
    sum->by_work += (work_s + uneven_s * rivals) * threads / new_threads + locked_s * rivals;
    sum->fixed += fmax(0, fork_s + region->calls * fork_gain_s(scenario, threads, new_threads));
}

hr_team_scale hr_scenario_teams(const hr_scenario *scenario, hr_predict_change last)
{
    hr_team_scale sum = {0};
    double wall_s = 0;
    HR_EACH (region, scenario->profile->openmp.regions)
        if (!region->nested) {
            wall_s += region->wall_s * region->processes;
            region_add(scenario, region, last, &sum);
        }
    scenario->out->doubts[HR_DOUBT_NO_TEAM] =
        scenario->before.threads == 1 && scenario->after.threads > 1;
    return wall_s > 0 ? (hr_team_scale){sum.fixed / wall_s, sum.by_work / wall_s}
                      : (hr_team_scale){0, 1};
}
