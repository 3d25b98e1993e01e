#include "bench/stream/stream.h"
#include "kernels/vec.h"

#include <stdbool.h>

enum { GROUP = 4 };

VEC_INLINE vec value(int step, vec x, vec y, vec s)
{
    return step == HR_COPY    ? x
           : step == HR_SCALE ? s * x
           : step == HR_ADD   ? x + y
                              : vec_fma(s, y, x);
}

VEC_INLINE void step_run(int step, bool streaming, double *to, const double *x, const double *y,
                         double scalar, size_t count)
{
    vec s = vec_broadcast(scalar);
    size_t i = 0, group = (size_t)GROUP * VEC_LANES;
    for (; i + group <= count; i += group) {
        vec results[GROUP];
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++)
            results[k] =
                vec_opaque(value(step, ((const vec *)(x + i))[k], ((const vec *)(y + i))[k], s));
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++)
            if (streaming)
                vec_stream((vec *)(to + i) + k, results[k]);
            else
                ((vec *)(to + i))[k] = results[k];
    }
    for (; i < count; i++) {
        vec result = value(step, vec_broadcast(x[i]), vec_broadcast(y[i]), s);
        memcpy(to + i, &result, sizeof *to);
    }
    if (streaming)
        vec_stream_fence();
}

#define STEP(name, step)                                                                           \
    static void name##_plain(double *to, const double *x, const double *y, double s, size_t count) \
    {                                                                                              \
        step_run(step, false, to, x, y, s, count);                                                 \
    }                                                                                              \
    static void name##_past(double *to, const double *x, const double *y, double s, size_t count)  \
    {                                                                                              \
        step_run(step, true, to, x, y, s, count);                                                  \
    }

STEP(copy, HR_COPY)
STEP(scale, HR_SCALE)
STEP(add, HR_ADD)
STEP(triad, HR_TRIAD)

const hr_stream_steps VEC_NAME(hr_stream_steps) = {
    {copy_plain, scale_plain, add_plain, triad_plain},
    {copy_past, scale_past, add_past, triad_past}};
