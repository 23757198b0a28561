#include "weights.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define DECIMALS 9
#define BILLION 1000000000

/* Writes backward from `end`, at least `least` digits, and returns the start. */
static char *prepend_digits(char *end, uint64_t number, int least)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    for (; number >= 10 || least > 1; number /= 100, least -= 2)
        end = memcpy(end - 2, pairs + 2 * (number % 100), 2);
    if (number > 0 || least > 0)
        *--end = (char)('0' + number);
    return end;
}

size_t spell_weight(int64_t weight, double scale, char line[WEIGHT_LINE_BYTES])
{
    double real = (double)weight / scale, size = fabs(real);
    uint64_t whole = (uint64_t)size;
    double billionths = (size - (double)whole) * BILLION; /* The subtraction is exact; the product is within 1e-7. */
    int64_t rounded = (int64_t)(billionths + 0.5);
    if (rounded == BILLION || fabs(billionths - (double)rounded) > 0.5 - 1e-6)
        return (size_t)snprintf(line, WEIGHT_LINE_BYTES, "%" PRId64 " %.9f\n", weight, real);

    char text[2 * WEIGHT_LINE_BYTES], *end = text + WEIGHT_LINE_BYTES, *start = end;
    *--start = '\n';
    start = prepend_digits(start, (uint64_t)rounded, DECIMALS);
    *--start = '.';
    start = prepend_digits(start, whole, 1);
    if (weight < 0)
        *--start = '-';
    *--start = ' ';
    start = prepend_digits(start, weight < 0 ? -(uint64_t)weight : (uint64_t)weight, 1);
    if (weight < 0)
        *--start = '-';
    memcpy(line, start, WEIGHT_LINE_BYTES); /* A fixed length is the faster copy. */
    return (size_t)(end - start);
}
