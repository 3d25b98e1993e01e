/* From CPU time by thread to time on the wall. Samples carry no time stamps, so threads that are
 * alive together are taken to work together. */
#ifndef HR_PROFILE_OVERLAP_H
#define HR_PROFILE_OVERLAP_H

#include "recording/recording.h"

typedef struct {
    uint32_t thread;
    double time_s;
} hr_thread_time;

typedef HR_ARRAY(hr_thread_time) hr_thread_times;

/* Leaves one entry a thread. */
void hr_thread_times_compact(hr_thread_times *times);

/* The average number of threads at work: all the time, over the longest chain of threads that lived
 * one after another. It is 1 where there is no time. `times` must be compact, here and below. */
double hr_overlap_average(const hr_recording *recording, const hr_thread_times *times);

/* The share of the time that was spent on one host, for a typical moment of it. */
double hr_overlap_host_share(const hr_recording *recording, const hr_thread_times *times);

/* How many of so many threads share one host's caches, memory and roofs. At least 1. */
int hr_threads_on_host(double threads, double host_share);

/* The most threads alive at once, leaving out those that hardly worked. At least 1. */
int hr_overlap_peak(const hr_recording *recording, const hr_thread_times *times);

#endif
