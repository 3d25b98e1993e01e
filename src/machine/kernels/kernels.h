/* The tuned loops, in the builds that this CPU can run.
 *
 * loops/ has the peak and stream loops, written over vec.h and compiled for each instruction set;
 * kernels.c lists those builds. chains.c has the loops for latencies. */
#ifndef HR_MACHINE_KERNELS_KERNELS_H
#define HR_MACHINE_KERNELS_KERNELS_H

#include "base/hardware.h"
#include "decode/work.h"

#include <stdbool.h>

/* Most AArch64 cores have no need of streaming stores: they see that whole lines are written, and
 * do not fetch them first. On those that do, the bandwidth of storing loops is understated. */
#ifdef __x86_64__
enum { HR_HAS_NEON = 0, HR_STORES_ALLOCATE = 1 };
#else
enum { HR_HAS_NEON = 1, HR_STORES_ALLOCATE = 0 };
#endif

/* Arithmetic in registers. `run` returns the sum of the terms that its steps make of `operand`. */
typedef struct {
    hr_peak_kernel kernel;
    int flops_per_trip;
    double (*run)(size_t trips, double operand); /* NULL ends a list */
} hr_peak_loop;

enum { HR_STREAM_STEP_BYTES = 512 };

/* Passes over up to three arrays of `bytes` each, a multiple of HR_STREAM_STEP_BYTES, aligned to 64
 * bytes. Only the first array is ever written. */
typedef void hr_stream_run(void *a, const void *b, const void *c, size_t bytes, size_t passes);

typedef struct {
    hr_stream_kernel kernel;
    int arrays;
    int loads, stores; /* for each element */
    int allocates;     /* stores to lines that the cache must fetch first */
    bool streaming;
    hr_stream_run *run; /* NULL ends a list */
} hr_stream_loop;

/* What the stream loops store, and multiply by. */
#define HR_STREAM_SCALAR 3

/* STREAM's kernels, which set a to b, s b, b + c and b + s c. */
enum { HR_COPY, HR_SCALE, HR_ADD, HR_TRIAD, HR_STREAM_STEPS };

typedef struct {
    hr_stream_run *plain, *streaming; /* the second is NULL if the build has no such stores */
} hr_stream_step;

typedef struct {
    int lanes;
    const hr_peak_loop *peaks;     /* may hold several mixes for one kernel */
    const hr_stream_loop *streams; /* indexed by kernel */
    const hr_stream_step *steps;
} hr_kernels;

/* The best build for f64 or f32 at a width, or NULL if this CPU has none. */
const hr_kernels *hr_kernels_find(hr_fp_precision precision, hr_width width);

hr_width hr_kernels_widest(void);

enum { HR_CYCLES_PER_TRIP = 64 };

/* Spends HR_CYCLES_PER_TRIP cycles of the core's clock on each trip. */
void hr_cycles_spend(size_t trips);

/* Links the 64-byte lines of an array into one ring, in an order that no prefetcher follows.
 * It writes them in that order, which leaves the caches as a lap from the first line would. */
void hr_chase_link(void *array, size_t bytes);

/* Follows a ring with `loads` dependent loads, and returns where it ends. */
void *hr_chase_follow(void *start, size_t loads);

#endif
