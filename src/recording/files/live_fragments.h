/* The part of reading a live file that turns fragments and their counters into blocks and edges. */
#ifndef HR_RECORDING_FILES_LIVE_FRAGMENTS_H
#define HR_RECORDING_FILES_LIVE_FRAGMENTS_H

#include "recording/files/live_calls.h"

typedef struct {
    HR_ARRAY(const hr_live_fragment *) headers;
    HR_ARRAY(uint64_t) counters;         /* summed over threads */
    HR_ARRAY(hr_live_sample) departures; /* those of kind HR_LIVE_LEFT, for the caller to fill */
    size_t node_total, code_bytes;
} hr_live_fragments;

/* Returns whether the fragment is sound, in a file that has named so many modules before it. */
bool hr_live_fragment_take(hr_live_fragments *all, const hr_live_fragment *header, size_t bytes,
                           size_t modules);

/* Adds a thread's table of counters, which must lie within the file. */
void hr_live_counters_take(hr_live_fragments *all, const uint8_t *file,
                           const hr_live_extent *extent);

/* Needs `calls` indexed. */
void hr_live_fragments_add(hr_live_fragments *all, const hr_live_calls *calls,
                           hr_recording *recording);

void hr_live_fragments_free(hr_live_fragments *all);

#endif
