#include "match/support/bits.h"

/* Bits [from, from + count) of `source`, for a count of 1 to 8. */
static unsigned few_bits(const uint8_t *source, size_t from, size_t count)
{
    unsigned bits = source[from / 8];
    if (from % 8 + count > 8)
        bits |= (unsigned)source[from / 8 + 1] << 8;
    return bits >> from % 8 & ((1U << count) - 1);
}

void fsp_bits_append(uint8_t *target, size_t to, const uint8_t *source, size_t from, size_t count)
{
    target += to / 8;
    if (to % 8 != 0 && count > 0) {
        size_t head = count < 8 - to % 8 ? count : 8 - to % 8;
        *target = (uint8_t)((*target & ((1U << to % 8) - 1)) | few_bits(source, from, head) << to % 8);
        target++;
        from += head;
        count -= head;
    }
    source += from / 8;
    from %= 8;
    size_t words = count < 128 ? 0 : count / 64 - 1;
    for (size_t k = 0; k < 8 * words; k += 8) {
        uint64_t word = fsp_load_word(source + k) >> from | fsp_load_word(source + k + 8) << 1 << (63 - from);
        fsp_store_word(target + k, word);
    }
    for (size_t k = 8 * words; 8 * k < count; k++)
        target[k] = (uint8_t)few_bits(source + k, from, count - 8 * k < 8 ? count - 8 * k : 8);
}
