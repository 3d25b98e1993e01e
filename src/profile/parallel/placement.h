/* Whether ranks and OpenMP threads had to take turns on their CPUs, with each other or with other
 * work. */
#ifndef HR_PROFILE_PARALLEL_PLACEMENT_H
#define HR_PROFILE_PARALLEL_PLACEMENT_H

#include "machine/machine.h"
#include "profile/parallel/openmp.h"

typedef enum {
    HR_CROWDING_NONE,
    HR_CROWDING_PINNED,         /* held to a few CPUs, though there are enough */
    HR_CROWDING_OVERSUBSCRIBED, /* more of them than the run has CPUs, or CPU quota */
    HR_CROWDING_KINDS
} hr_crowding_kind;

extern const char *const hr_crowding_names[HR_CROWDING_KINDS]; /* as in JSON; NULL for the first */

/* The worst case on any host. */
typedef struct {
    hr_crowding_kind kind;
    uint32_t host;
    double threads; /* at once; a rank without OpenMP is one */
    double cpus;    /* that they share */
    int processes;  /* that they belong to */
    int first_cpu;
    int host_cpus; /* that the run may use there */
    bool by_quota; /* `cpus` is the cgroup's limit */
    bool has_ranks, has_openmp;
} hr_crowding;

hr_crowding hr_crowding_find(const hr_recording *recording, const hr_openmp *openmp,
                             const hr_machine *machine);

/* The ranks that were ready to run and had no CPU for over a twentieth of `span_s`. */
typedef struct {
    uint32_t ranks, worst_rank;
    double worst_s, total_s;
} hr_queueing;

hr_queueing hr_queueing_find(const hr_recording *recording, double span_s);

#endif
