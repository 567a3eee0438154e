/* The vector type, atomics and CPU features: what Cython cannot express. For GCC and Clang. */
#ifndef MDS_PRIMITIVES_H
#define MDS_PRIMITIVES_H

#include <stddef.h>
#include <stdint.h>

#define PRIMITIVE static inline __attribute__((always_inline))

#define atomic_get(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define atomic_set(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define atomic_add(p, v) __atomic_fetch_add(p, v, __ATOMIC_ACQ_REL)
#define prefetch(p) __builtin_prefetch(p)

#if defined(__x86_64__)
#define cpu_relax() __builtin_ia32_pause()
#elif defined(__aarch64__)
#define cpu_relax() __asm__ volatile("isb")
#else
#define cpu_relax() ((void)0)
#endif

#if defined(__x86_64__)
#define HAS __builtin_cpu_supports
#define cpu_has_avx2() (HAS("avx2") && HAS("fma") && HAS("popcnt"))
#define cpu_has_avx512() (HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512bw"))
#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 8
#define LANE_NUMBERS {0, 1, 2, 3, 4, 5, 6, 7}
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 4
#define LANE_NUMBERS {0, 1, 2, 3}
#define X86(name) _mm256_##name
#else
#define LANES 2
#define LANE_NUMBERS {0, 1}
#if defined(__SSE2__)
#include <emmintrin.h>
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
#endif

#if LANES == 8 || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef int64_t ivec __attribute__((vector_size(8 * LANES)));
typedef uint64_t uvec __attribute__((vector_size(8 * LANES)));
typedef long long x86_ivec __attribute__((vector_size(8 * LANES)));
typedef double unaligned_vec __attribute__((vector_size(8 * LANES), aligned(1)));
typedef float unaligned_floats __attribute__((vector_size(4 * LANES), aligned(1)));
/* A register of 2·LANES floats. */
typedef float fvec __attribute__((vector_size(8 * LANES), aligned(4), may_alias));

#define EACH_LANE for (int l = 0; l < LANES; l++)
#define lane(v, l) ((v)[l])

PRIMITIVE vec splat(double x) { return x - (vec){0}; }
PRIMITIVE fvec splat_float(float x) { return x - (fvec){0}; }
PRIMITIVE vec load(const double *p) { return *(const unaligned_vec *)p; }
PRIMITIVE void store(double *p, vec v) { *(unaligned_vec *)p = v; }
PRIMITIVE ivec lane_numbers(void) { return (ivec)LANE_NUMBERS; }
PRIMITIVE vec ramp(void) { return (vec)LANE_NUMBERS; }
PRIMITIVE vec vabs(vec v) { return (vec)((ivec)v & INT64_MAX); }

/* `v` where a < b, and 0 elsewhere. */
PRIMITIVE vec where_less(vec a, vec b, vec v) { return (vec)((ivec)(a < b) & (ivec)v); }
/* `v` where a differs from b, and 0 elsewhere. */
PRIMITIVE vec where_unequal(vec a, vec b, vec v) { return (vec)((ivec)(a != b) & (ivec)v); }
/* 1 where the sign bit is set, and 0 elsewhere. */
PRIMITIVE vec sign_bit(vec v) { return (vec)(((ivec)v >> 63) & (ivec)splat(1)); }
/* For a normal, positive v: 2 to the power floor(log2(v)), and that exponent. */
PRIMITIVE vec clear_mantissa(vec v) { return (vec)((ivec)v & 0x7FF0000000000000); }
PRIMITIVE vec get_exponent(vec v) {
    return (vec)((uvec)v >> 52 | (uvec)splat(0x1p52)) - (0x1p52 + 1023);
}

#ifdef X86
#define vmin X86(min_pd)
#define vmax X86(max_pd)
#define vsqrt X86(sqrt_pd)
#else
PRIMITIVE vec vmin(vec a, vec b) { EACH_LANE a[l] = a[l] < b[l] ? a[l] : b[l]; return a; }
PRIMITIVE vec vmax(vec a, vec b) { EACH_LANE a[l] = a[l] > b[l] ? a[l] : b[l]; return a; }
PRIMITIVE vec vsqrt(vec v) { EACH_LANE v[l] = __builtin_sqrt(v[l]); return v; }
#endif

/* The functions that return a `uvec` pack unsigned integers into each lane. While none of those
   overflows, they can be summed by adding the lanes. */
PRIMITIVE uvec zero_integers(void) { return (uvec){0}; }

/* The number of bits in which a and b differ. */
PRIMITIVE uvec count_differing_bits(vec a, vec b) {
    ivec bits = (ivec)a ^ (ivec)b;
#if LANES > 2
    typedef char bytes __attribute__((vector_size(8 * LANES)));
    /* The bit counts of 0 to 15, as a table of bytes. */
    ivec counts = 0x0302020102010100 + (lane_numbers() & 1) * 0x0101010101010101;
    int64_t low = 0x0F0F0F0F0F0F0F0F;
    bytes sums = (bytes)X86(shuffle_epi8)((x86_ivec)counts, (x86_ivec)(bits & low))
               + (bytes)X86(shuffle_epi8)((x86_ivec)counts, (x86_ivec)((uvec)bits >> 4 & low));
    bits = (ivec)X86(sad_epu8)((x86_ivec)sums, (x86_ivec){0});
#else
    EACH_LANE bits[l] = __builtin_popcountll(bits[l]);
#endif
    return (uvec)bits;
}

/* For a and b that hold four 16-bit integers below 2¹⁵ per lane: their four minima. */
PRIMITIVE uvec get_count_minima(vec a, vec b) {
#ifdef X86
    return (uvec)X86(min_epi16)((x86_ivec)a, (x86_ivec)b);
#elif defined(__aarch64__)
    return (uvec)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
#else
    typedef uint16_t counts __attribute__((vector_size(8 * LANES)));
    return (uvec)b ^ (((uvec)a ^ (uvec)b) & (uvec)((counts)a < (counts)b));
#endif
}

/* For the same a and b: two 32-bit sums of two products each. */
PRIMITIVE uvec multiply_counts(vec a, vec b) {
#ifdef X86
    return (uvec)X86(madd_epi16)((x86_ivec)a, (x86_ivec)b);
#else
    typedef uint32_t pairs __attribute__((vector_size(8 * LANES)));
    pairs u = (pairs)a, v = (pairs)b;
    return (uvec)((u & 0xFFFF) * (v & 0xFFFF) + (u >> 16) * (v >> 16));
#endif
}

/* The sum of the integers of 16, 32 or 64 `bits` in each lane. It must be below 2⁵². */
PRIMITIVE vec sum_integers(uvec x, int bits) {
    if (bits <= 16) x = (x & 0x0000FFFF0000FFFF) + (x >> 16 & 0x0000FFFF0000FFFF);
    if (bits <= 32) x = (x & 0xFFFFFFFF) + (x >> 32);
    return (vec)(x | (uvec)splat(0x1p52)) - 0x1p52;
}

/* Four bits of each byte, from bit `shift` up. */
PRIMITIVE vec get_nibbles(vec v, int shift) { return (vec)((uvec)v >> shift & 0x0F0F0F0F0F0F0F0F); }

/* For each byte of `indices`, the entry of a 16-byte table that it selects. */
PRIMITIVE uvec look_up_bytes(const uint8_t *table, vec indices) {
    typedef uint8_t bytes __attribute__((vector_size(8 * LANES)));
    bytes entries = (bytes)indices;
#if LANES == 8
    __m512i repeated = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)table));
    entries = (bytes)_mm512_shuffle_epi8(repeated, (x86_ivec)entries);
#elif LANES == 4
    __m256i repeated = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    entries = (bytes)_mm256_shuffle_epi8(repeated, (x86_ivec)entries);
#elif defined(__aarch64__)
    entries = (bytes)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)entries);
#else
    for (int index = 0; index < 16; index++) entries[index] = table[entries[index]];
#endif
    return (uvec)entries;
}

/* Two doubles on any instruction set, at an address that is a multiple of 16. */
typedef double duo __attribute__((vector_size(16), may_alias));
PRIMITIVE duo make_duo(double a, double b) { return (duo){a, b}; }
PRIMITIVE double duo_sum(duo v) { return v[0] + v[1]; }

/* 1/√v for normal, positive v. A series to e³ takes the 14-bit estimate to full precision. */
PRIMITIVE vec vrsqrt(vec v) {
#if LANES == 8
    vec y = _mm512_rsqrt14_pd(v), e = 1 - v * y * y;
    return y + y * e * (0.5 + e * (0.375 + e * 0.3125));
#else
    return 1 / vsqrt(v);
#endif
}

PRIMITIVE vec permute(vec v, ivec from) {
#ifdef __clang__
    vec moved = v;
    EACH_LANE moved[l] = v[from[l]];
    return moved;
#else
    return __builtin_shuffle(v, from);
#endif
}

/* Part `part` of `width` parts, with each of its lanes repeated `width` times: a a b b. */
PRIMITIVE vec spread(vec v, int part, int width) {
    return permute(v, lane_numbers() / width + part * (LANES / width));
}

/* The first `width` lanes, repeated: a b a b. */
PRIMITIVE vec repeat(vec v, int width) { return permute(v, lane_numbers() % width); }

/* Each lane becomes the sum of the lanes that equal it modulo `width`. */
PRIMITIVE vec fold(vec v, int width) {
    for (int step = LANES / 2; step >= width; step /= 2) v += permute(v, lane_numbers() ^ step);
    return v;
}

PRIMITIVE double lane_sum(vec v) { return fold(v, 1)[0]; }

/* Values j, j + 1, ... of a row of doubles or, if `is_float32`, of floats. */
PRIMITIVE vec load_row(const void *row, ptrdiff_t j, int is_float32) {
    if (!is_float32) return load((const double *)row + j);
    unaligned_floats narrow = *(const unaligned_floats *)((const float *)row + j);
#if LANES > 2
    return X86(cvtps_pd)(narrow);
#else
    return __builtin_convertvector(narrow, vec);
#endif
}

PRIMITIVE void store_as_floats(float *p, vec v) {
    *(unaligned_floats *)p = __builtin_convertvector(v, unaligned_floats);
}

PRIMITIVE ivec lanes_within(ptrdiff_t j, ptrdiff_t start, ptrdiff_t stop) {
    return (lane_numbers() >= start - j) & (lane_numbers() < stop - j);
}

#if LANES == 8
PRIMITIVE __mmask8 mask_within(ptrdiff_t j, ptrdiff_t start, ptrdiff_t stop) {
    return _mm512_cmplt_epu64_mask((__m512i)(lane_numbers() + (j - start)),
                                   _mm512_set1_epi64(stop - start));
}
#endif

/* As load_row, but values outside [start, stop) are 0 and their memory is not touched. */
PRIMITIVE vec load_within(const void *row, ptrdiff_t j, int is_float32, ptrdiff_t start,
                          ptrdiff_t stop) {
    const float *floats = (const float *)row + j;
    const double *doubles = (const double *)row + j;
#if LANES == 8
    __mmask8 mask = mask_within(j, start, stop);
    return is_float32 ? _mm512_cvtps_pd(_mm256_maskz_loadu_ps(mask, floats))
                      : _mm512_maskz_loadu_pd(mask, doubles);
#elif LANES == 4
    __m256i mask = (__m256i)lanes_within(j, start, stop);
    if (!is_float32) return _mm256_maskload_pd(doubles, mask);
    mask = _mm256_permutevar8x32_epi32(mask, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    return _mm256_cvtps_pd(_mm_maskload_ps(floats, _mm256_castsi256_si128(mask)));
#else
    vec v = {0};
    EACH_LANE if (start <= j + l && j + l < stop) v[l] = is_float32 ? floats[l] : doubles[l];
    return v;
#endif
}

/* Store the lanes that fall before `stop`. */
PRIMITIVE void store_before(double *row, ptrdiff_t j, ptrdiff_t stop, vec v) {
#if LANES == 8
    _mm512_mask_storeu_pd(row + j, mask_within(j, j, stop), v);
#else
    if (j + LANES <= stop) store(row + j, v);
    else for (int l = 0; j + l < stop; l++) row[j + l] = v[l];
#endif
}

#endif
