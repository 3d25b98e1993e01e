/* The machine file of this kind of computer and CPU set, measured on first need and kept under
 * $XDG_CACHE_HOME/headroom, else ~/.cache/headroom. */
#ifndef HR_MACHINE_PROBE_CACHE_H
#define HR_MACHINE_PROBE_CACHE_H

#include "base/error.h"
#include "machine/machine.h"

typedef struct {
    bool fresh;              /* measure even if there is a cached file */
    bool retry_disturbed;    /* measure if all there is is a disturbed result, however recent */
    bool of_this_host;       /* another host of the same kind does not stand in */
    bool never_measure;      /* without a cached file, leave the machine as it is */
    bool full;               /* with the costs of threads, messages and files */
    const char *file_folder; /* where files are timed; NULL for the working folder */
    const hr_message_times *job_times; /* measured under a launcher, or NULL to start one */
    /* May be NULL. Called only when there is something to wait for, first with a fraction of 0 and
     * last with 1. `step` is a few words such as "bandwidth". */
    void (*progress)(const char *step, double done_fraction);
} hr_machine_options;

/* Takes about a millisecond from the cache, and otherwise a few seconds of all the allowed CPUs.
 * Of several processes that ask at once, one measures. A cache that is damaged or cannot be written
 * is no failure. The caller's affinity is unchanged and no thread is left running. */
bool hr_machine_obtain(hr_machine_options options, hr_machine *machine, hr_error *error);

/* How long a disturbed result stands in for a good one: a minute at first, and four times longer
 * after each further attempt, up to a day. A passing neighbour is soon forgotten, and a machine
 * that is never quiet is not measured before every run. */
double hr_machine_disturbed_lifetime_s(int attempts);

#endif
