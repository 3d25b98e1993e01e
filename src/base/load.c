#include "base/load.h"

#include <math.h>

/* The kernel reports each CPU's time in whole steps of this. */
static const double step_s = 0.01;

/* Parts of the wall time. Every machine has daemons, and the more CPUs are watched the more of them
 * are seen, so the tolerance grows with the CPUs at work. One busy process always exceeds it. */
static const double least_tolerance = 0.1, tolerance_a_cpu = 0.02, most_tolerance = 0.5;

static const double felt_crowding = 0.1;

/* On a full host: how much more one of two equally crowded runs may be slowed, and how much more
 * a crowded run than one that was alone. */
static const double equal_slowing = 0.1, unequal_slowing = 0.5;

static bool set_is_same(const hr_load_signs *a, const hr_load_signs *b)
{
    return a->first_cpu == b->first_cpu && a->cpus == b->cpus;
}

/* Of the ranks that share a set, the one that ran longest has seen most of it. */
static bool speaks_for_set(const hr_load_signs *rank, const hr_load_signs *ranks, size_t count)
{
    for (const hr_load_signs *other = ranks; other < ranks + count; other++)
        if (set_is_same(rank, other) &&
            (other->wall_s > rank->wall_s || (other->wall_s == rank->wall_s && other < rank)))
            return false;
    return true;
}

hr_load_signs hr_load_signs_join(const hr_load_signs *ranks, size_t count)
{
    hr_load_signs all = {0};
    for (const hr_load_signs *rank = ranks; rank < ranks + count; rank++) {
        if (!(rank->wall_s > 0))
            return (hr_load_signs){0};
        all.wall_s = fmax(all.wall_s, rank->wall_s);
        all.own_s += rank->own_s;
        all.waited_s += rank->waited_s;
        all.first_cpu = rank == ranks ? rank->first_cpu : fmin(all.first_cpu, rank->first_cpu);
        all.host_cpus = rank->host_cpus;
        all.host_busy_s = fmax(all.host_busy_s, rank->host_busy_s);
        all.quota_cpus = rank->quota_cpus;
        if (speaks_for_set(rank, ranks, count)) {
            all.cpus += rank->cpus;
            all.busy_s += rank->busy_s;
            all.stolen_s += rank->stolen_s;
        }
    }
    all.cpus = fmin(all.cpus, all.host_cpus);
    all.busy_s = fmin(all.busy_s, all.host_busy_s);
    return all;
}

static double rounding_s(double cpus)
{
    return step_s * sqrt(cpus);
}

/* Beyond what rounding can make of nothing. */
static double certain_s(double time_s, double cpus)
{
    return fmax(0, time_s - rounding_s(cpus));
}

/* Waiting is other work's doing only as far as that ran on those CPUs, for `others_s`: threads also
 * wait for each other, and for their cgroup's next ration. */
static double taken_s(hr_load_signs signs, double others_s)
{
    double taken_s = fmin(signs.waited_s, others_s);
    taken_s +=
        certain_s(signs.stolen_s, signs.cpus) * fmin(1, signs.own_s / fmax(signs.busy_s, step_s));
    if (signs.quota_cpus > 0)
        taken_s = fmin(taken_s, fmax(0, signs.quota_cpus * signs.wall_s - signs.own_s));
    return fmin(taken_s, signs.wall_s);
}

/* One thread that waits may hold up all the others, so the threads' losses add up. */
hr_load hr_load_judge(hr_load_signs signs)
{
    if (!(signs.wall_s > 0))
        return (hr_load){0};
    /* Only what is certain disturbs. But once other work is seen, rounding may also hide some. */
    double least_others_s = certain_s(signs.busy_s - signs.own_s, signs.cpus);
    double most_others_s = least_others_s > 0 ? least_others_s + 2 * rounding_s(signs.cpus) : 0;
    hr_load load = {.lost_s = taken_s(signs, most_others_s)};
    load.lost_fraction = load.lost_s / signs.wall_s;
    /* Work that fills the host leaves nothing over, and is crowded only by what it loses. */
    double left_s = fmax(signs.host_cpus * signs.wall_s - signs.own_s, signs.wall_s);
    load.crowding = fmin(1, certain_s(signs.host_busy_s - signs.own_s, signs.host_cpus) / left_s);
    double tolerance = fmax(least_tolerance, tolerance_a_cpu * signs.own_s / signs.wall_s);
    load.is_disturbed =
        taken_s(signs, least_others_s) > fmin(tolerance, most_tolerance) * signs.wall_s;
    return load;
}

bool hr_load_is_felt(hr_load load)
{
    return load.is_disturbed || load.crowding > felt_crowding;
}

bool hr_load_spoils_trial(double wall_s, double least_running_s)
{
    return wall_s - least_running_s > least_tolerance * wall_s;
}

double hr_load_slowing(hr_load slower, hr_load faster)
{
    double shared = fmin(slower.crowding, faster.crowding);
    return 1 + equal_slowing * shared + unequal_slowing * (slower.crowding - shared);
}
