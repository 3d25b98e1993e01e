/* More of vec.h, for elimination in doubles: comparisons, and what crosses lanes. */
#ifndef HR_MACHINE_KERNELS_VEC_LANES_H
#define HR_MACHINE_KERNELS_VEC_LANES_H

#include "machine/kernels/vec.h"

_Static_assert(HR_REAL_BITS == 64, "written for doubles");

/* c - a * b, in one instruction where the build has one. */
VEC_INLINE vec vec_product_subtract(vec a, vec b, vec c)
{
#if VEC_IS_NEON
    return vfmsq_f64(c, a, b);
#elif VEC_HAS_FMA && HR_VEC_BYTES
    return VEC_INTRINSIC(fnmadd)(a, b, c);
#else
    return vec_fma(-a, b, c);
#endif
}

/* Of each lane: `yes` where a > b, and otherwise `no`. */
VEC_INLINE vec vec_where_greater(vec a, vec b, vec yes, vec no)
{
#if HR_VEC_BYTES == 64
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), no, yes);
#elif HR_VEC_BYTES == 32
    return _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_GT_OQ));
#elif HR_VEC_BYTES == 16
    return VEC_WHERE(a > b, yes, no);
#else
    return a > b ? yes : no;
#endif
}

VEC_INLINE vec vec_magnitude(vec a)
{
#if VEC_IS_NEON
    return vabsq_f64(a);
#elif HR_VEC_BYTES
    return VEC_INTRINSIC(andnot)(vec_broadcast(-0.0), a);
#else
    return fabs(a);
#endif
}

/* 0, 1, 2 and so on. */
VEC_INLINE vec vec_lane_numbers(void)
{
    _Alignas(vec) static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return *(const vec *)numbers;
}

/* The first lane that holds the largest value. None may be NAN. */
VEC_INLINE size_t vec_largest_lane(vec a)
{
#if HR_VEC_BYTES == 64
    vec most = vec_larger(a, _mm512_shuffle_f64x2(a, a, 0x4e));
    most = vec_larger(most, _mm512_permutex_pd(most, 0x4e));
    most = vec_larger(most, _mm512_permute_pd(most, 0x55));
    return (size_t)__builtin_ctz(_mm512_cmp_pd_mask(a, most, _CMP_EQ_OQ));
#elif HR_VEC_BYTES == 32
    vec most = vec_larger(a, _mm256_permute2f128_pd(a, a, 1));
    most = vec_larger(most, _mm256_permute_pd(most, 5));
    return (size_t)__builtin_ctz((unsigned)_mm256_movemask_pd(_mm256_cmp_pd(a, most, _CMP_EQ_OQ)));
#elif HR_VEC_BYTES == 16
    return a[1] > a[0];
#else
    return (void)a, 0;
#endif
}

/* Of a square of VEC_LANES vectors. Each round exchanges ever larger pieces of two of them. */
VEC_INLINE void vec_transpose(vec *square)
{
#if VEC_IS_NEON
    vec a = square[0], b = square[1];
    square[0] = vzip1q_f64(a, b);
    square[1] = vzip2q_f64(a, b);
#elif HR_VEC_BYTES
#pragma GCC unroll 8
    for (int piece = 1; piece < VEC_LANES; piece *= 2)
#pragma GCC unroll 8
        for (int i = 0; i < VEC_LANES; i++) {
            if (i & piece)
                continue;
            vec a = square[i], b = square[i + piece];
            if (piece == 1) {
                square[i] = VEC_INTRINSIC(unpacklo)(a, b);
                square[i + 1] = VEC_INTRINSIC(unpackhi)(a, b);
                continue;
            }
#if HR_VEC_BYTES == 64
            __m512i low = piece == 2 ? _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13)
                                     : _mm512_setr_epi64(0, 1, 2, 3, 8, 9, 10, 11);
            square[i] = _mm512_permutex2var_pd(a, low, b);
            square[i + piece] = _mm512_permutex2var_pd(a, low + piece, b);
#elif HR_VEC_BYTES == 32
            square[i] = _mm256_permute2f128_pd(a, b, 0x20);
            square[i + piece] = _mm256_permute2f128_pd(a, b, 0x31);
#endif
        }
#else
    (void)square;
#endif
}

#endif
