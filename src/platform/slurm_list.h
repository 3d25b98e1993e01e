/* Slurm's lists of a count for each host, in which "72(x2),36" stands for 72, 72 and 36. */
#ifndef HR_PLATFORM_SLURM_LIST_H
#define HR_PLATFORM_SLURM_LIST_H

#include <stdint.h>

typedef struct {
    uint32_t of_host; /* past the end, that of the last host */
    double total;
} hr_slurm_counts;

/* NULL is an empty list. Hosts are numbered from 0. */
hr_slurm_counts hr_slurm_list_read(const char *list, uint32_t host);

#endif
