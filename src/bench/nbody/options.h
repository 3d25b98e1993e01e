#ifndef HR_BENCH_NBODY_OPTIONS_H
#define HR_BENCH_NBODY_OPTIONS_H

#include "bench/device/device.h"
#include "bench/nbody/starts.h"

/* A number that the user left out is NAN. */
typedef struct {
    const hr_gravity_method *method;
    hr_fp_precision precision;
    hr_device_use use;
    hr_start start;
    double steps, dt, softening, theta, seed, sample, every;
    const char *input, *columns, *snapshot;

    /* What loading adds. */
    hr_start_file file;
    hr_devices devices;
} hr_nbody_options;

extern const hr_option_table hr_nbody_option_table;
extern const hr_nbody_options hr_nbody_defaults;

#endif
