/* The parts of hr_parallel_create. Each fills in its own fields. */
#ifndef HR_PROFILE_PARALLEL_PARTS_H
#define HR_PROFILE_PARALLEL_PARTS_H

#include "profile/parallel/openmp.h"
#include "profile/parallel/replay/replay.h"

typedef struct {
    const hr_recording *recording;
    const hr_replayed *replayed; /* NULL without MPI */
    const hr_openmp *openmp;
    hr_table stretches; /* of hr_stretch_total */
} hr_parallel_facts;

/* A stretch over all ranks. */
typedef struct {
    union {
        hr_table_key key;
        hr_stretch_sum sum;
    };
    uint32_t ranks;
    double path_ns;
} hr_stretch_total;

hr_call_site hr_call_site_of(const hr_recording *recording, hr_call_id id);
hr_stretch hr_stretch_of(const hr_recording *recording, hr_stretch_id id);

void hr_parallel_sum_tallies(hr_parallel *parallel, const hr_parallel_facts *facts);
void hr_parallel_find_efficiency(hr_parallel *parallel, const hr_parallel_facts *facts);
void hr_parallel_find_waits(hr_parallel *parallel, const hr_parallel_facts *facts);
void hr_parallel_find_path(hr_parallel *parallel, hr_parallel_facts *facts);
void hr_parallel_find_phases(hr_parallel *parallel, const hr_parallel_facts *facts);

#endif
