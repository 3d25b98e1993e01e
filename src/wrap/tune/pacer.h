/* Chooses the setting for each call of one region, from the times of the calls before. It reads no
 * clock and knows no runtime.
 *
 * A round watches a few calls, and then holds duels: the chosen setting and a challenger take turns
 * in short blocks of calls, so that both meet the same work and the same noise. Then it rests. */
#ifndef HR_WRAP_TUNE_PACER_H
#define HR_WRAP_TUNE_PACER_H

#include "wire/tuned.h"

#include <stdbool.h>

/* What all of a process's regions may lose by trying: a share of the run, and of what they gain. */
typedef struct {
    double start_s, share;
    double balance_s;
} hr_purse;

/* What may be changed. */
typedef struct {
    bool threads, schedule;
    double trips; /* of the mean loop with schedule(runtime) */
} hr_freedom;

typedef enum { HR_PACER_WATCHES, HR_PACER_DUELS, HR_PACER_RESTS } hr_pacer_phase;

enum { HR_MOST_PAIRS = 8, HR_WATCHED_CALLS = 8 };

typedef struct {
    hr_region_setting challenger;
    uint32_t warm_calls, block_calls; /* the first few of a block do not count */
    uint32_t blocks, pairs, wins, longer_periods;
    bool challenges; /* in this block */
    double block_start_s;
    /* By `challenges`: the counted calls of this pair, all its calls, and the time between its
     * counted calls too. */
    double counted_s[2], whole_s[2], period_s[2], total_s[2];
    double speedups[HR_MOST_PAIRS];
} hr_duel;

typedef struct {
    hr_region_setting next; /* for the next call */
    uint32_t untimed;       /* so many calls may pass with only record->calls counted */
    hr_pacer_phase phase;
    hr_tuned_region *record;
    hr_freedom freedom;
    uint64_t left, last_timed; /* calls to the end of the phase or block; record->calls then */
    uint32_t watched, tried, upsets;
    double call_s, lead_s; /* the mean call as chosen; and how far that choice is surely ahead */
    double watched_s[HR_WATCHED_CALLS]; /* sorted when the watch ends */
    hr_region_setting former;
    uint64_t seed;
    hr_duel duel;
} hr_pacer;

void hr_pacer_init(hr_pacer *pacer, hr_tuned_region *record);

/* Takes a call that ran with `next`, once record->calls counts it. */
void hr_pacer_take(hr_pacer *pacer, hr_purse *purse, double start_s, double end_s);

/* A choice or a duel that the new freedom rules out ends at once. */
void hr_pacer_allow(hr_pacer *pacer, hr_freedom freedom);

#endif
