/* Past the trace budget, the stretches of the span in which every rank kept its events. */
#ifndef HR_PROFILE_PARALLEL_WINDOWS_H
#define HR_PROFILE_PARALLEL_WINDOWS_H

#include "recording/recording.h"

/* Up to `sample_ns` a window stands for itself. The rest of it is a sample, which stands for all
 * the time up to `until_ns`, where the next window starts. */
typedef struct {
    double start_ns, sample_ns, end_ns, until_ns;
} hr_window;

typedef HR_ARRAY(hr_window) hr_windows;

/* Times count from `origin_ns`. Empty if no rank lost an event within `length_ns`. */
hr_windows hr_windows_find(const hr_trace *trace, double origin_ns, double length_ns);

/* The moment of the whole span that one in the window stands for. */
static inline double hr_window_spread(const hr_window *window, double time_ns)
{
    if (time_ns <= window->sample_ns)
        return time_ns;
    return window->sample_ns + (time_ns - window->sample_ns) *
                                   (window->until_ns - window->sample_ns) /
                                   (window->end_ns - window->sample_ns);
}

/* How many like it the time between two moments stands for. */
static inline double hr_window_weight(const hr_window *window, double from_ns, double to_ns)
{
    if (to_ns <= window->sample_ns)
        return 1;
    from_ns = from_ns < to_ns - 1 ? from_ns : to_ns - 1;
    return (hr_window_spread(window, to_ns) - hr_window_spread(window, from_ns)) /
           (to_ns - from_ns);
}

#endif
