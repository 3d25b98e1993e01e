/* The most data that a core can move. */
#include "machine/kernels/kernels.h"
#include "machine/kernels/vec.h"

/* Four results and then their four stores, with one operand of each FMA taken straight from memory,
 * move a fifth more through Zen 5's L1 than one element after another. */
enum { GROUP = 4 };

typedef enum { NO_STORE, PLAIN_STORE, STREAMING_STORE } store_kind;
typedef vec (*element_value)(const vec *a, const vec *b, const vec *c, vec s);

VEC_INLINE void group_run(vec *a, const vec *b, const vec *c, vec s, element_value value,
                          store_kind store)
{
    vec results[GROUP];
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++)
        results[i] = value(a + i, b + i, c + i, s);
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++) {
        if (store == PLAIN_STORE)
            *(volatile vec *)&a[i] = results[i];
        if (store == STREAMING_STORE)
            vec_stream(&a[i], results[i]);
    }
}

VEC_INLINE void passes_run(vec *a, const vec *b, const vec *c, size_t bytes, size_t passes,
                           element_value value, store_kind store)
{
    vec s = vec_opaque(vec_broadcast(HR_STREAM_SCALAR));
    while (passes--) {
        for (size_t i = 0; i < bytes / sizeof(vec); i += 2 * GROUP) {
            group_run(a + i, b + i, c + i, s, value, store);
            group_run(a + i + GROUP, b + i + GROUP, c + i + GROUP, s, value, store);
        }
    }
    if (store == STREAMING_STORE)
        vec_stream_fence();
}

/* A load that happens even if nothing uses it. */
VEC_INLINE vec load(const vec *from)
{
    return *(const volatile vec *)from;
}

/* Defines a loop that works out an expression of the elements at `a`, `b` and `c` and of a scalar
 * `s`, and may store it at `a`. */
#define STREAM_LOOP(name, store, expression)                                                       \
    VEC_INLINE vec name##_value(const vec *a, const vec *b, const vec *c, vec s)                   \
    {                                                                                              \
        (void)a, (void)b, (void)c, (void)s;                                                        \
        return expression;                                                                         \
    }                                                                                              \
    static void name(void *a, const void *b, const void *c, size_t bytes, size_t passes)           \
    {                                                                                              \
        passes_run(a, b, c, bytes, passes, name##_value, store);                                   \
    }

STREAM_LOOP(load_run, NO_STORE, load(a))
STREAM_LOOP(store_run, PLAIN_STORE, s)
STREAM_LOOP(copy_run, PLAIN_STORE, load(b))
STREAM_LOOP(scale_run, PLAIN_STORE, vec_opaque(s *load(b)))
STREAM_LOOP(add_run, PLAIN_STORE, vec_opaque(load(c) + *b))
STREAM_LOOP(update_run, PLAIN_STORE, load(a))
STREAM_LOOP(triad_run, PLAIN_STORE, vec_opaque(vec_fma(s, load(c), *b)))
STREAM_LOOP(axpy_run, PLAIN_STORE, vec_opaque(vec_fma(s, load(b), *a)))
STREAM_LOOP(mixed_run, PLAIN_STORE, (load(b), load(c), s))
#if VEC_HAS_STREAMING_STORES
STREAM_LOOP(store_nt_run, STREAMING_STORE, s)
STREAM_LOOP(copy_nt_run, STREAMING_STORE, load(b))
STREAM_LOOP(scale_nt_run, STREAMING_STORE, vec_opaque(s *load(b)))
STREAM_LOOP(add_nt_run, STREAMING_STORE, vec_opaque(load(c) + *b))
STREAM_LOOP(triad_nt_run, STREAMING_STORE, vec_opaque(vec_fma(s, load(c), *b)))
#define STEP(name) name##_run, name##_nt_run
#else
#define STEP(name) name##_run, NULL
#endif

const hr_stream_step VEC_NAME(hr_stream_steps)[] = {
    {STEP(copy)}, {STEP(scale)}, {STEP(add)}, {STEP(triad)}};

const hr_stream_loop VEC_NAME(hr_stream_loops)[] = {
    /* kernel, arrays, loads, stores, allocates, streaming */
    {HR_STREAM_LOAD, 1, 1, 0, 0, false, load_run},
    {HR_STREAM_STORE, 1, 0, 1, HR_STORES_ALLOCATE, false, store_run},
    {HR_STREAM_COPY, 2, 1, 1, HR_STORES_ALLOCATE, false, copy_run},
    {HR_STREAM_UPDATE, 1, 1, 1, 0, false, update_run},
    {HR_STREAM_TRIAD, 3, 2, 1, HR_STORES_ALLOCATE, false, triad_run},
    {HR_STREAM_AXPY, 2, 2, 1, 0, false, axpy_run},
    {HR_STREAM_MIXED, 3, 2, 1, HR_STORES_ALLOCATE, false, mixed_run},
#if VEC_HAS_STREAMING_STORES
    {HR_STREAM_STORE_NT, 1, 0, 1, 0, true, store_nt_run},
    {HR_STREAM_COPY_NT, 2, 1, 1, 0, true, copy_nt_run},
    {HR_STREAM_TRIAD_NT, 3, 2, 1, 0, true, triad_nt_run},
#endif
    {0},
};
