/* The most data that a core can move. */
#include "kernels/kernels.h"
#include "kernels/vec.h"

enum { UNROLL = 8 };

/* Defines a loop that does `statement` at each index `i` of `a`, `b` and `c`, with a scalar `s`.
 * The arrays are volatile, so each access written is one instruction. */
#define STREAM_LOOP(name, statement, ending)                                                       \
    static void name(void *first, const void *second, const void *third, size_t bytes,             \
                     size_t passes)                                                                \
    {                                                                                              \
        vec s = vec_broadcast(HR_STREAM_SCALAR);                                                   \
        VEC_OPAQUE(s);                                                                             \
        while (passes--) {                                                                         \
            volatile vec *a = first, *end = a + bytes / sizeof(vec);                               \
            const volatile vec *b = second, *c = third;                                            \
            for (; a < end; a += UNROLL, b += UNROLL, c += UNROLL) {                               \
                _Pragma("GCC unroll 8") for (int i = 0; i < UNROLL; i++) statement;                \
            }                                                                                      \
        }                                                                                          \
        ending;                                                                                    \
    }

STREAM_LOOP(load_run, (void)a[i], )
STREAM_LOOP(load2_run, ((void)a[i], (void)b[i]), )
STREAM_LOOP(store_run, a[i] = s, )
STREAM_LOOP(copy_run, a[i] = b[i], )
STREAM_LOOP(update_run, a[i] = a[i], )
STREAM_LOOP(triad_run, a[i] = vec_fma(s, c[i], b[i]), )
STREAM_LOOP(axpy_run, a[i] = vec_fma(s, b[i], a[i]), )
#if VEC_HAS_STREAMING_STORES
STREAM_LOOP(store_nt_run, vec_stream((vec *)&a[i], s), vec_stream_fence())
STREAM_LOOP(copy_nt_run, vec_stream((vec *)&a[i], b[i]), vec_stream_fence())
STREAM_LOOP(triad_nt_run, vec_stream((vec *)&a[i], vec_fma(s, c[i], b[i])), vec_stream_fence())
#endif

const hr_stream_loop VEC_NAME(hr_stream_loops)[] = {
    /* kernel, arrays, loads, stores, allocates, streaming */
    {HR_STREAM_LOAD, 1, 1, 0, 0, false, load_run},
    {HR_STREAM_LOAD2, 2, 2, 0, 0, false, load2_run},
    {HR_STREAM_STORE, 1, 0, 1, 1, false, store_run},
    {HR_STREAM_UPDATE, 1, 1, 1, 0, false, update_run},
    {HR_STREAM_COPY, 2, 1, 1, 1, false, copy_run},
    {HR_STREAM_AXPY, 2, 2, 1, 0, false, axpy_run},
    {HR_STREAM_TRIAD, 3, 2, 1, 1, false, triad_run},
#if VEC_HAS_STREAMING_STORES
    {HR_STREAM_STORE_NT, 1, 0, 1, 0, true, store_nt_run},
    {HR_STREAM_COPY_NT, 2, 1, 1, 0, true, copy_nt_run},
    {HR_STREAM_TRIAD_NT, 3, 2, 1, 0, true, triad_nt_run},
#endif
    {0},
};
