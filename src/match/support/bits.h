/* Packed bits: bit k is (byte[k / 8] >> k % 8) & 1. */
#ifndef FSP_MATCH_BITS_H
#define FSP_MATCH_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed bits are read as little-endian words");

static inline bool fsp_bit(const uint8_t *bits, size_t k)
{
    return bits[k / 8] >> k % 8 & 1;
}

static inline void fsp_bit_toggle(uint8_t *bits, size_t k)
{
    bits[k / 8] ^= (uint8_t)(1U << k % 8);
}

static inline uint64_t fsp_load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The first `len` bytes, or the first 8 if there are more. */
static inline uint64_t fsp_load_short_word(const uint8_t *bytes, size_t len)
{
    if (len >= 8)
        return fsp_load_word(bytes);
    uint64_t word = 0;
    for (size_t i = 0; i < len; i++)
        word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

static inline void fsp_store_word(uint8_t *bytes, uint64_t word)
{
    memcpy(bytes, &word, sizeof word);
}

/* Puts bits [from, from + count) of `source` at bit `to` of `target`, and clears the rest of the last byte written.
 * Touches no byte outside the two ranges. */
void fsp_bits_append(uint8_t *target, size_t to, const uint8_t *source, size_t from, size_t count);

#endif
