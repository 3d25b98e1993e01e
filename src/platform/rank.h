/* This process's place in a job that mpirun, mpiexec, srun or `flux run` started. */
#ifndef HR_PLATFORM_RANK_H
#define HR_PLATFORM_RANK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint32_t rank, size;
    uint32_t on_host; /* the ranks that run on this host */
    bool on_host_is_estimate;
    uint32_t job;  /* the same in all the job's ranks, and most likely in no other job */
    pid_t starter; /* the launcher's process on this host, which is not bound as ranks are */
} hr_rank;

/* False if the environment is not that of a rank. */
bool hr_rank_find(hr_rank *rank);

#endif
