/* Whether other work took the cores during a measurement. Every command asks here;
 * platform/load_watch.h gathers the signs. */
#ifndef HR_BASE_LOAD_H
#define HR_BASE_LOAD_H

#include <stdbool.h>
#include <stddef.h>

/* What the kernel counted on one host while the measured work ran. Times are summed over CPUs or
 * threads. Zeroed signs tell nothing. */
typedef struct {
    double wall_s;
    double own_s;           /* CPU time of the measured work, and of Headroom */
    double waited_s;        /* for which its threads were ready to run, and had no CPU */
    double first_cpu, cpus; /* the set that those threads may run on */
    double busy_s;          /* for which that set ran anything */
    double stolen_s;        /* that a hypervisor took from that set */
    double host_cpus, host_busy_s;
    double quota_cpus; /* the cgroup's limit, or 0 */
} hr_load_signs;

/* Adds up the signs of ranks that ran together on one host, so that none is other work to the rest.
 * Their sets of CPUs are taken to be the same or apart. */
hr_load_signs hr_load_signs_join(const hr_load_signs *ranks, size_t count);

/* A zeroed load is none. */
typedef struct {
    double lost_s;        /* the most wall time that waiting for other work can have added */
    double lost_fraction; /* the same, of the wall time */
    double crowding;      /* the part of the host's remaining CPU time that other work used */
    bool is_disturbed;    /* so much was lost that the time is not the measured work's own */
} hr_load;

hr_load hr_load_judge(hr_load_signs signs);

/* Whether it disturbs, or crowds enough to be told. */
bool hr_load_is_felt(hr_load load);

/* The same judgement for one trial, however short, of threads that each have a CPU to themselves
 * and never sleep: whatever time one of them did not run was taken. */
bool hr_load_spoils_trial(double wall_s, double least_running_s);

/* Work that waits for no core still shares caches, memory and perhaps a core's units. This is the
 * factor by which that is taken to be able to slow one measurement more than another. */
double hr_load_slowing(hr_load slower, hr_load faster);

#endif
