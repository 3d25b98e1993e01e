/* What a device can do, and its use by the benchmarks that run on one device a rank. */
#ifndef HR_BENCH_DEVICE_ROOFS_H
#define HR_BENCH_DEVICE_ROOFS_H

#include "bench/device/device.h"

/* Each takes some tenths of a second. What cannot be measured is NAN; a failure stays with the
 * device. */
double hr_device_peak_measure(const hr_device *device, hr_fp_precision precision);
double hr_device_bandwidth_measure(const hr_device *device);
hr_device_roofs hr_device_roofs_measure(const hr_device *device);

/* The option --on, for a benchmark whose options start with an hr_device_choice. */
typedef struct {
    bool wanted;
    hr_devices devices;
} hr_device_choice;

extern const hr_option_table hr_device_option_table;
bool hr_device_choice_load(const hr_bench *bench, hr_error *error);
void hr_device_choice_unload(void *options);

/* NULL with --on cpu. */
const hr_device *hr_device_chosen(const hr_bench *bench);

/* A size of array that is well beyond the device's caches, and that it can hold thrice. */
double hr_device_far_bytes(const hr_device *device);

/* Names the device, and sets the roof of a result that is bound by its memory's bandwidth. */
void hr_device_result_mark(const hr_bench *bench, hr_bench_result *result, double roof,
                           hr_bench_report *report);

#endif
