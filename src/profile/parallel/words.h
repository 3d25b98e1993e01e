/* The parts of a parallel run, in words that fit a sentence. Each returns a string for free(). */
#ifndef HR_PROFILE_PARALLEL_WORDS_H
#define HR_PROFILE_PARALLEL_WORDS_H

#include "profile/parallel/parallel.h"

/* "MPI_Allreduce at step.f90:77", or "MPI_Allreduce in step" without source lines. */
char *hr_call_site_text(hr_call_site site);

/* "between MPI_Wait at halo.c:40 and MPI_Allreduce at step.f90:77" */
char *hr_stretch_text(hr_stretch stretch);

/* "Rank 1 waits for rank 0 in MPI_Allreduce at step.f90:77" */
char *hr_wait_text(const hr_wait_site *wait);

#endif
