/* The OpenMP tallies of a recording, gathered by thread and region. */
#ifndef HR_PROFILE_PARALLEL_OPENMP_TOTALS_H
#define HR_PROFILE_PARALLEL_OPENMP_TOTALS_H

#include "profile/parallel/openmp.h"

/* One thread's part in all the calls of one parallel region at one level. A nested region's time
 * is its own, and not the outer one's. */
typedef struct {
    uint32_t thread; /* in hr_openmp.threads */
    uint32_t site;   /* in hr_recording.sites, or HR_NO_SITE */
    uint32_t level;
    double sums[HR_OMP_SUMS]; /* with seconds for ticks */
} hr_openmp_total;

typedef HR_ARRAY(hr_openmp_total) hr_openmp_totals;

/* Adds the processes and threads to `openmp`, with no times but the processes' lives. A call that
 * was cut off lasts until its process ended. */
hr_openmp_totals hr_openmp_totals_gather(hr_openmp *openmp, const hr_recording *recording);

#endif
