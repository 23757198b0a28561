/* The kernels for AVX2. kernels_portable.c says what each does. */
#include <immintrin.h>

#include "match/blossom/kernels.h"

/* Most words have few bits, so the first four are written without asking whether they exist. */
static inline uint32_t *list_bits(uint32_t *out, uint64_t word, uint32_t base)
{
    uint32_t *end = out + _mm_popcnt_u64(word);
    do {
        for (int k = 0; k < 4; k++, word = _blsr_u64(word))
            *out++ = base + (uint32_t)_tzcnt_u64(word);
    } while (word);
    return end;
}

static inline unsigned signs(__m256i lanes)
{
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

static inline unsigned taken_lanes(const struct fsp_block *block, const uint8_t *taken, uint32_t offset, uint32_t reach)
{
    (void)reach;
    unsigned lanes = 0;
    for (int first = 0; first < FSP_LANES; first += 8) {
        __m256i bit = _mm256_add_epi32(_mm256_load_si256((const void *)(block->delta + first)),
                                       _mm256_set1_epi32((int)offset));
        __m256i words = _mm256_i32gather_epi32((const void *)taken, _mm256_srli_epi32(bit, 5), 4);
        lanes |= signs(_mm256_sllv_epi32(words, _mm256_andnot_si256(bit, _mm256_set1_epi32(31)))) << first;
    }
    return lanes;
}

static inline unsigned inner_lanes(const struct fsp_block *block)
{
    unsigned lanes = 0;
    for (int first = 0; first < FSP_LANES; first += 8)
        lanes |= signs(_mm256_cmpeq_epi32(_mm256_load_si256((const void *)(block->delta + first)),
                                          _mm256_setzero_si256()))
                 << first;
    return lanes ^ 0xffff;
}

#include "match/blossom/flood.h"
#include "match/blossom/prepass.h"

const struct fsp_kernels fsp_kernels_avx2 = {"avx2", prepass, grow};
