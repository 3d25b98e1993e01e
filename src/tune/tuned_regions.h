/* What `tune --live` chose, over all the processes of a run. */
#ifndef HR_TUNE_TUNED_REGIONS_H
#define HR_TUNE_TUNED_REGIONS_H

#include "recording/recording.h"
#include "wire/tuned.h"

typedef struct {
    uint32_t module;        /* in the recording */
    hr_tuned_region leader; /* the record of the process that saved most */
    uint32_t processes,
        agreeing; /* that ran it; that chose the leader's team and kind of schedule */
    double calls, time_s, saved_s; /* sums over those */
} hr_tuned_row;

typedef struct {
    hr_recording recording; /* the run, and the names and lines of the regions */
    HR_ARRAY(hr_tuned_row) rows;
    uint32_t processes;
} hr_tuned_regions;

/* `modules` has the recording's number for each of the file's regions. */
void hr_tuned_regions_add(hr_tuned_regions *all, const hr_tuned_region *regions,
                          const uint32_t *modules, size_t count);

/* Merges the rows of one region, and puts those that took longest before tuning first. */
void hr_tuned_regions_merge(hr_tuned_regions *all);

/* By the mean process. */
double hr_tuned_regions_saved_s(const hr_tuned_regions *all);

static inline bool hr_tuned_is_changed(const hr_tuned_region *region)
{
    return region->chosen.threads || region->chosen.schedule;
}

/* As OMP_SCHEDULE has it, for free(). */
char *hr_schedule_text(hr_region_setting setting);

void hr_tuned_regions_free(hr_tuned_regions *all);

#endif
