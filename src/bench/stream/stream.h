#ifndef HR_BENCH_STREAM_STREAM_H
#define HR_BENCH_STREAM_STREAM_H

#include <stddef.h>

enum { HR_COPY, HR_SCALE, HR_ADD, HR_TRIAD, HR_STREAM_STEPS };

/* Sets `count` elements of `to` to x, s x, x + y or x + s y. The arrays are aligned to 64 bytes. */
typedef void hr_stream_step(double *to, const double *x, const double *y, double s, size_t count);

typedef struct {
    hr_stream_step *plain[HR_STREAM_STEPS], *streaming[HR_STREAM_STEPS];
} hr_stream_steps;

#endif
