/* The answer of `headroom map` for a recording, and the files that launchers read. */
#ifndef HR_MAP_VIEW_RANKS_H
#define HR_MAP_VIEW_RANKS_H

#include "map/ranks/map.h"

#include <stdio.h>

typedef enum {
    HR_LAUNCHER_OPENMPI,
    HR_LAUNCHER_MPICH,
    HR_LAUNCHER_SLURM,
    HR_LAUNCHERS
} hr_launcher;
extern const char *const hr_launcher_names[HR_LAUNCHERS];

void hr_rank_file_write(FILE *out, const hr_rank_plan *plan, hr_launcher launcher);

/* MPICH makes a node of each run of like lines in its file. Where a host has several such runs, it
 * needs options instead, which go into a second file with this suffix. */
#define HR_RANK_OPTIONS_SUFFIX ".options"
bool hr_rank_options_needed(const hr_rank_plan *plan, hr_launcher launcher);
void hr_rank_options_write(FILE *out, const hr_rank_plan *plan);

/* `path` is where the rank file was written, or NULL. */
void hr_ranks_text_write(FILE *out, const hr_rank_plan *plan, hr_launcher launcher,
                         const char *path);
void hr_ranks_json_write(FILE *file, const hr_rank_plan *plan);

#endif
