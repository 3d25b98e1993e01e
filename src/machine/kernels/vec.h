/* One vector type for the loops in loops/, which are compiled once for each build that
 * cmake/kernels.cmake lists. `vec` takes C's arithmetic operators, which never fuse. In a scalar
 * build it is `real` itself. */
#ifndef HR_MACHINE_KERNELS_VEC_H
#define HR_MACHINE_KERNELS_VEC_H

#include <math.h>
#include <stdint.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

/* A name with this build's suffix, such as name_f64_avx2. */
#define VEC_NAME(name) VEC_JOIN(name##_, HR_VEC_BUILD)
#define VEC_JOIN(a, b) VEC_PASTE(a, b)
#define VEC_PASTE(a, b) a##b

#define VEC_INLINE static inline __attribute__((always_inline))

#if HR_REAL_BITS == 64
typedef double real;
#define VEC_PACKED pd
#define VEC_NEON_TYPE f64
#define VEC_LIBM(name) name
#else
typedef float real;
#define VEC_PACKED ps
#define VEC_NEON_TYPE f32
#define VEC_LIBM(name) name##f
#endif

#if HR_VEC_BYTES
typedef real vec __attribute__((vector_size(HR_VEC_BYTES)));
#define VEC_LANES (HR_VEC_BYTES * 8 / HR_REAL_BITS)
#else
typedef real vec;
#define VEC_LANES 1
#endif

#if defined(__aarch64__) && HR_VEC_BYTES
#define VEC_IS_NEON 1
#else
#define VEC_IS_NEON 0
#endif

#if VEC_IS_NEON
#define VEC_INTRINSIC(name) VEC_JOIN(v##name##q_, VEC_NEON_TYPE)
#elif HR_VEC_BYTES == 64
#define VEC_INTRINSIC(name) VEC_JOIN(_mm512_##name##_, VEC_PACKED)
#elif HR_VEC_BYTES == 32
#define VEC_INTRINSIC(name) VEC_JOIN(_mm256_##name##_, VEC_PACKED)
#elif HR_VEC_BYTES == 16
#define VEC_INTRINSIC(name) VEC_JOIN(_mm_##name##_, VEC_PACKED)
#endif

#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
#define VEC_HAS_FMA 1
#else
#define VEC_HAS_FMA 0
#endif

#define VEC_HAS_STREAMING_STORES (HR_VEC_BYTES && !VEC_IS_NEON)

#ifdef __x86_64__
#define VEC_REGISTER "v"
#else
#define VEC_REGISTER "w"
#endif

/* Makes the compiler put a value in a register here, and forget what it is. Emits no instruction.
 */
VEC_INLINE vec vec_opaque(vec value)
{
    __asm__ volatile("" : "+" VEC_REGISTER(value));
    return value;
}

VEC_INLINE vec vec_broadcast(real value)
{
    return value - (vec){0};
}

/* a * b + c, in one instruction where the build has one. */
VEC_INLINE vec vec_fma(vec a, vec b, vec c)
{
#if !VEC_HAS_FMA
    return a * b + c;
#elif VEC_IS_NEON
    return VEC_INTRINSIC(fma)(c, a, b);
#elif HR_VEC_BYTES
    return VEC_INTRINSIC(fmadd)(a, b, c);
#else
    return VEC_LIBM(fma)(a, b, c);
#endif
}

VEC_INLINE vec vec_sqrt(vec a)
{
#if HR_VEC_BYTES
    return VEC_INTRINSIC(sqrt)(a);
#else
    return VEC_LIBM(sqrt)(a);
#endif
}

/* 1 / sqrt(a), right to VEC_RSQRT_BITS; that is HR_REAL_BITS where the build has no estimate. */
VEC_INLINE vec vec_rsqrt_estimate(vec a)
{
#if HR_VEC_BYTES == 64
#define VEC_RSQRT_BITS 14
    return VEC_INTRINSIC(rsqrt14)(a);
#elif VEC_IS_NEON
#define VEC_RSQRT_BITS 15 /* the instruction gives 8, and a step doubles them */
    vec rough = VEC_INTRINSIC(rsqrte)(a);
    return rough * VEC_INTRINSIC(rsqrts)(a, rough * rough);
#elif HR_VEC_BYTES && HR_REAL_BITS == 32
#define VEC_RSQRT_BITS 11
    return VEC_INTRINSIC(rsqrt)(a);
#else
#define VEC_RSQRT_BITS HR_REAL_BITS
    return 1 / vec_sqrt(a);
#endif
}

/* `value` in the lanes where `key` is above zero, and zero in the others. */
VEC_INLINE vec vec_where_positive(vec key, vec value)
{
#if HR_VEC_BYTES
    __auto_type mask = key > 0;
    return (vec)(mask & (__typeof__(mask))value);
#else
    return key > 0 ? value : 0;
#endif
}

/* The lanes' sum in their own precision, which is quicker than vec_sum(). */
VEC_INLINE real vec_sum_quickly(vec a)
{
#if HR_VEC_BYTES == 64
    return VEC_INTRINSIC(reduce_add)(a);
#else
    real lanes[VEC_LANES];
    memcpy(lanes, &a, sizeof a);
    for (int half = VEC_LANES / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    return lanes[0];
#endif
}

VEC_INLINE double vec_sum(vec a)
{
    real lanes[VEC_LANES];
    memcpy(lanes, &a, sizeof a);
    double sum = 0;
    for (int i = 0; i < VEC_LANES; i++)
        sum += lanes[i];
    return sum;
}

#if HR_VEC_BYTES
/* The sums of neighbouring lanes: those of `a`, and then those of `b`. */
VEC_INLINE vec vec_pair_sums(vec a, vec b)
{
#if VEC_IS_NEON
    return VEC_INTRINSIC(padd)(a, b);
#elif HR_VEC_BYTES == 64 && HR_REAL_BITS == 64
    __m512i even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
    __m512i odd = _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15);
    return _mm512_permutex2var_pd(a, even, b) + _mm512_permutex2var_pd(a, odd, b);
#elif HR_VEC_BYTES == 64
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odd = _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return _mm512_permutex2var_ps(a, even, b) + _mm512_permutex2var_ps(a, odd, b);
#elif HR_VEC_BYTES == 32
    return VEC_INTRINSIC(hadd)(VEC_INTRINSIC(permute2f128)(a, b, 0x20),
                               VEC_INTRINSIC(permute2f128)(a, b, 0x31));
#elif HR_REAL_BITS == 64
    return _mm_unpacklo_pd(a, b) + _mm_unpackhi_pd(a, b);
#else
    return _mm_shuffle_ps(a, b, 0x88) + _mm_shuffle_ps(a, b, 0xDD);
#endif
}
#endif

/* From any address. */
VEC_INLINE vec vec_load(const real *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

VEC_INLINE uint32_t vec_offset(const void *offsets, size_t offset_bytes, int lane)
{
    if (offset_bytes == 1)
        return ((const uint8_t *)offsets)[lane];
    return offset_bytes == 2 ? ((const uint16_t *)offsets)[lane]
                             : ((const uint32_t *)offsets)[lane];
}

/* base[offsets[lane]], for unsigned offsets of 1, 2 or 4 bytes. It loads lane by lane, since the
 * gather instructions are slower than that on AMD's CPUs and on many of Intel's. */
VEC_INLINE vec vec_gather(const real *base, const void *offsets, size_t offset_bytes)
{
#define VEC_AT(lane) base[vec_offset(offsets, offset_bytes, lane)]
#define VEC_AT4(lane) VEC_AT(lane), VEC_AT((lane) + 1), VEC_AT((lane) + 2), VEC_AT((lane) + 3)
#if VEC_LANES == 1
    return VEC_AT(0);
#elif VEC_LANES == 2
    return (vec){VEC_AT(0), VEC_AT(1)};
#elif VEC_LANES == 4
    return (vec){VEC_AT4(0)};
#elif VEC_LANES == 8
    return (vec){VEC_AT4(0), VEC_AT4(4)};
#else
    return (vec){VEC_AT4(0), VEC_AT4(4), VEC_AT4(8), VEC_AT4(12)};
#endif
}

#if HR_REAL_BITS == 64
/* A gather from nearby, done in registers. Lane i takes window[i / 4 * 4 + offset], where its
 * offset is the hexadecimal digit i of `offsets` and is below 8. May read all that the lanes could
 * take. */
VEC_INLINE vec vec_pick(const double *window, uint32_t offsets)
{
#if HR_VEC_BYTES == 64
    __m512i digits = _mm512_srlv_epi64(_mm512_set1_epi32((int)offsets),
                                       _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm512_permutex2var_pd(
        vec_load(window), digits | _mm512_setr_epi64(0, 0, 0, 0, 8, 8, 8, 8), vec_load(window + 4));
#elif HR_VEC_BYTES == 32 && defined(__AVX2__)
    __m256i all = _mm256_set1_epi32((int)offsets);
    __m256i digits = _mm256_srlv_epi32(all, _mm256_setr_epi32(0, 0, 4, 4, 8, 8, 12, 12));
    __m256i halves = _mm256_add_epi32(digits, digits) | _mm256_setr_epi32(0, 1, 0, 1, 0, 1, 0, 1);
    return _mm256_blendv_pd((vec)_mm256_permutevar8x32_ps((__m256)vec_load(window), halves),
                            (vec)_mm256_permutevar8x32_ps((__m256)vec_load(window + 4), halves),
                            (vec)_mm256_slli_epi32(digits, 29));
#else
    uint8_t digits[] = {offsets & 7, offsets >> 4 & 7, offsets >> 8 & 7, offsets >> 12 & 7};
    return vec_gather(window, digits, 1);
#endif
}
#endif

/* 1 / sqrt(a), right to about the last two bits. */
VEC_INLINE vec vec_rsqrt(vec a)
{
    vec y = vec_rsqrt_estimate(a);
    for (int bits = VEC_RSQRT_BITS; bits < (HR_REAL_BITS == 64 ? 52 : 22); bits *= 2)
        y = vec_fma(y * (real)0.5, vec_fma(-a * y, y, vec_broadcast(1)), y);
    return y;
}

#if HR_VEC_BYTES
/* `yes` in the lanes where a comparison of vectors holds, and `no` in the others. */
#define VEC_WHERE(comparison, yes, no)                                                             \
    ((vec)(((comparison) & (__typeof__(comparison))(yes)) |                                        \
           (~(comparison) & (__typeof__(comparison))(no))))
#endif

/* These two give b if either is NAN. */
VEC_INLINE vec vec_smaller(vec a, vec b)
{
#if VEC_IS_NEON
    return VEC_WHERE(a < b, a, b);
#elif HR_VEC_BYTES
    return VEC_INTRINSIC(min)(a, b);
#else
    return a < b ? a : b;
#endif
}

VEC_INLINE vec vec_larger(vec a, vec b)
{
#if VEC_IS_NEON
    return VEC_WHERE(a > b, a, b);
#elif HR_VEC_BYTES
    return VEC_INTRINSIC(max)(a, b);
#else
    return a > b ? a : b;
#endif
}

/* A bit for each lane in which a < b. */
VEC_INLINE unsigned vec_below(vec a, vec b)
{
#if HR_VEC_BYTES == 64 && HR_REAL_BITS == 64
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif HR_VEC_BYTES == 64
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif VEC_IS_NEON && HR_REAL_BITS == 64
    return (unsigned)vaddvq_u64(vcltq_f64(a, b) & (uint64x2_t){1, 2});
#elif VEC_IS_NEON
    return vaddvq_u32(vcltq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
#elif HR_VEC_BYTES
    return (unsigned)VEC_INTRINSIC(movemask)((vec)(a < b));
#else
    return a < b;
#endif
}

/* 1 in the first `count` lanes, and 0 in the others. */
VEC_INLINE vec vec_first_lanes(size_t count)
{
    static const real steps[32] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return vec_load(steps + (count < 16 ? 16 - count : 0));
}

/* Packs the indices whose bit is set in `lanes`, and returns how many. It may write VEC_LANES. */
VEC_INLINE unsigned vec_indices_keep(uint32_t *to, const uint32_t *from, unsigned lanes)
{
#if VEC_LANES == 16
    _mm512_storeu_si512(to,
                        _mm512_maskz_compress_epi32((__mmask16)lanes, _mm512_loadu_si512(from)));
    return (unsigned)__builtin_popcount(lanes);
#else
    unsigned kept = 0;
#pragma GCC unroll 8
    for (int lane = 0; lane < VEC_LANES; lane++) {
        to[kept] = from[lane];
        kept += lanes >> lane & 1;
    }
    return kept;
#endif
}

/* Each lane takes the four doubles that lie its index times `stride_bytes` after `base`, less
 * `origin`. They are rounded after the subtraction, and the k-th goes to columns[k]. */
VEC_INLINE void vec_gather4(const double *base, size_t stride_bytes, const uint32_t *indices,
                            const double origin[4], vec columns[4])
{
#define VEC_ROW(lane) ((const double *)((const char *)base + indices[lane] * stride_bytes))
#if VEC_LANES == 16
#define VEC_TWO_ROWS(lane)                                                                         \
    _mm512_cvtpd_ps(_mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(VEC_ROW(lane))),     \
                                       _mm256_loadu_pd(VEC_ROW((lane) + 4)), 1) -                  \
                    _mm512_broadcast_f64x4(_mm256_loadu_pd(origin)))
#define VEC_ROWS(lane)                                                                             \
    (vec) _mm512_insertf64x4(_mm512_castpd256_pd512((__m256d)VEC_TWO_ROWS(lane)),                  \
                             (__m256d)VEC_TWO_ROWS((lane) + 8), 1)
#elif VEC_LANES == 8 && HR_REAL_BITS == 32
#define VEC_ONE_ROW(lane) _mm256_cvtpd_ps(_mm256_loadu_pd(VEC_ROW(lane)) - _mm256_loadu_pd(origin))
#define VEC_ROWS(lane) _mm256_set_m128(VEC_ONE_ROW((lane) + 4), VEC_ONE_ROW(lane))
#endif
#ifdef VEC_ROWS
    vec a = VEC_ROWS(0), b = VEC_ROWS(1), c = VEC_ROWS(2), d = VEC_ROWS(3);
    vec low_ab = VEC_INTRINSIC(unpacklo)(a, b), high_ab = VEC_INTRINSIC(unpackhi)(a, b);
    vec low_cd = VEC_INTRINSIC(unpacklo)(c, d), high_cd = VEC_INTRINSIC(unpackhi)(c, d);
    columns[0] = VEC_INTRINSIC(shuffle)(low_ab, low_cd, 0x44);
    columns[1] = VEC_INTRINSIC(shuffle)(low_ab, low_cd, 0xEE);
    columns[2] = VEC_INTRINSIC(shuffle)(high_ab, high_cd, 0x44);
    columns[3] = VEC_INTRINSIC(shuffle)(high_ab, high_cd, 0xEE);
#else
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        real lanes[VEC_LANES];
#pragma GCC unroll 8
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = (real)(VEC_ROW(lane)[k] - origin[k]);
        columns[k] = vec_load(lanes);
    }
#endif
}

/* Stores past the caches where the build can. Call vec_stream_fence() after the last one. */
VEC_INLINE void vec_stream(vec *to, vec value)
{
#if VEC_HAS_STREAMING_STORES
    VEC_INTRINSIC(stream)((real *)to, value);
#else
    *to = value;
#endif
}

VEC_INLINE void vec_stream_fence(void)
{
#if VEC_HAS_STREAMING_STORES
    _mm_sfence();
#endif
}

#endif
