/* The terms in which the topology, the tuned loops and the machine's model all speak. */
#ifndef HR_BASE_HARDWARE_H
#define HR_BASE_HARDWARE_H

#include <stddef.h>

typedef enum { HR_LEVEL_L1, HR_LEVEL_L2, HR_LEVEL_L3, HR_LEVEL_MEMORY, HR_LEVELS } hr_level;

/* The instructions that a peak is measured with, all independent and in registers. */
typedef enum {
    HR_PEAK_ADD,
    HR_PEAK_MUL_ADD, /* separate multiplies and adds, one for one: the roof of code without FMA */
    HR_PEAK_FMA,
    HR_PEAK_FMA_ADD, /* above HR_PEAK_FMA where there are adders beside the FMA units */
    HR_PEAK_DIV,
    HR_PEAK_SQRT,
    HR_PEAK_KERNELS
} hr_peak_kernel;

typedef enum {
    HR_STREAM_LOAD,
    HR_STREAM_STORE,
    HR_STREAM_COPY,
    HR_STREAM_UPDATE,
    HR_STREAM_TRIAD,
    HR_STREAM_AXPY,
    HR_STREAM_MIXED,    /* a triad's two loads and store, with nothing between them */
    HR_STREAM_STORE_NT, /* these three use streaming (non-temporal) stores */
    HR_STREAM_COPY_NT,
    HR_STREAM_TRIAD_NT,
    HR_STREAM_KERNELS
} hr_stream_kernel;

typedef struct {
    size_t size_bytes, line_bytes; /* of one instance, as the system reports it */
    int ways;
    int instances;          /* that the measured CPUs use */
    size_t effective_bytes; /* what one thread is measured to keep in it */
} hr_cache;

#endif
