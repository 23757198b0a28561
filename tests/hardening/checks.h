/* For the programs of this folder: checks that end the job, and data that follows from a seed. */
#ifndef FSP_TESTS_HARDENING_CHECKS_H
#define FSP_TESTS_HARDENING_CHECKS_H

#include <farspan.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition) check(condition, #condition, "is false", __FILE__, __LINE__)
#define MUST(call) check((call) == FARSPAN_OK, #call, NULL, __FILE__, __LINE__)

static inline void check(bool holds, const char *text, const char *cause, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d: %s: %s\n", file, line, farspan_rank(), text, cause ? cause : farspan_last_error());
    farspan_abort(3);
}

static inline void *allocate_zeroed(size_t size)
{
    void *memory = calloc(size + 1, 1);
    CHECK(memory != NULL);
    return memory;
}

static inline long number_argument(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    CHECK(end != text && *end == '\0');
    return number;
}

static inline uint64_t mix(uint64_t seed, uint64_t salt)
{
    uint64_t word = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15) + salt;
    word = (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93);
    word = (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return word ^ word >> 32;
}

static inline uint64_t draw(uint64_t *state)
{
    return *state = mix(*state, 1);
}

static inline size_t draw_below(uint64_t *state, size_t bound)
{
    return draw(state) % bound;
}

static inline void fill(void *memory, size_t len, uint64_t seed)
{
    uint64_t word = mix(seed, 0), step = word | 1;
    size_t at = 0;
    for (; at + sizeof word <= len; at += sizeof word, word += step)
        memcpy((char *)memory + at, &word, sizeof word);
    if (at < len)
        memcpy((char *)memory + at, &word, len - at);
}

static inline bool is_filled(const void *memory, size_t len, uint64_t seed)
{
    uint64_t word = mix(seed, 0), step = word | 1;
    size_t at = 0;
    for (; at + sizeof word <= len; at += sizeof word, word += step)
        if (memcmp((const char *)memory + at, &word, sizeof word) != 0)
            return false;
    return at == len || memcmp((const char *)memory + at, &word, len - at) == 0;
}

static inline bool is_zero(const void *memory, size_t len)
{
    const char *bytes = memory;
    return len == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, len - 1) == 0);
}

#endif
