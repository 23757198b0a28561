#include "convert.h"

#include <string.h>

/* The list twice, since a macro does not expand within itself. */
#define FSP_SOURCES(X)                                                                                                 \
    X(i1, int8_t)                                                                                                      \
    X(i2, int16_t)                                                                                                     \
    X(i4, int32_t)                                                                                                     \
    X(i8, int64_t)                                                                                                     \
    X(i16, gfc_int128)                                                                                                 \
    X(r4, float)                                                                                                       \
    X(r8, double)                                                                                                      \
    X(r10, long double)                                                                                                \
    X(r16, gfc_quad)
#define FSP_TARGETS(X)                                                                                                 \
    X(i1, int8_t)                                                                                                      \
    X(i2, int16_t)                                                                                                     \
    X(i4, int32_t)                                                                                                     \
    X(i8, int64_t)                                                                                                     \
    X(i16, gfc_int128)                                                                                                 \
    X(r4, float)                                                                                                       \
    X(r8, double)                                                                                                      \
    X(r10, long double)                                                                                                \
    X(r16, gfc_quad)

#define FSP_NUMBER_ENUMERATOR(tag, T) NUMBER_##tag,
enum number { FSP_SOURCES(FSP_NUMBER_ENUMERATOR) NOT_A_NUMBER };

/* Strides count numbers, of which a complex element has two. */
struct run {
    void *dest;
    const void *src;
    size_t dest_stride, src_stride, count;
};

#define FSP_CONVERT_TO(tag, T)                                                                                         \
    case NUMBER_##tag:                                                                                                 \
        for (size_t i = 0; i < run.count; i++)                                                                         \
            ((T *)run.dest)[i * run.dest_stride] = (T)src[i * run.src_stride];                                         \
        break;

/* Defines convert_from_i1 to convert_from_r16. */
#define FSP_DEFINE_CONVERT(tag, T)                                                                                     \
    static void convert_from_##tag(enum number to, struct run run)                                                     \
    {                                                                                                                  \
        const T *src = run.src;                                                                                        \
        switch (to) {                                                                                                  \
            FSP_TARGETS(FSP_CONVERT_TO)                                                                                \
        case NOT_A_NUMBER:                                                                                             \
            break;                                                                                                     \
        }                                                                                                              \
    }
FSP_SOURCES(FSP_DEFINE_CONVERT) /* NOLINT(bugprone-signed-char-misuse): integer(1) is signed. */

#define FSP_CONVERTER(tag, T) convert_from_##tag,
static void (*const convert_from[])(enum number to, struct run run) = {FSP_SOURCES(FSP_CONVERTER)};

static enum number number_of(struct fsp_caf_element element)
{
    bool real = element.type == GFC_REAL || element.type == GFC_COMPLEX;
    if (!real && element.type != GFC_INTEGER && element.type != GFC_LOGICAL)
        return NOT_A_NUMBER;
    switch (element.kind) {
    case 1:
        return NUMBER_i1;
    case 2:
        return NUMBER_i2;
    case 4:
        return real ? NUMBER_r4 : NUMBER_i4;
    case 8:
        return real ? NUMBER_r8 : NUMBER_i8;
    case 10:
        return NUMBER_r10;
    case 16:
        return real ? NUMBER_r16 : NUMBER_i16;
    default:
        return NOT_A_NUMBER;
    }
}

static void convert_text(char *dest, struct fsp_caf_element to, const char *src, struct fsp_caf_element from)
{
    size_t length = to.size / (size_t)to.kind, given = from.size / (size_t)from.kind;
    for (size_t i = 0; i < length; i++) {
        uint32_t code = i >= given ? ' ' : from.kind == 1 ? (unsigned char)src[i] : ((const uint32_t *)src)[i];
        if (to.kind == 1)
            dest[i] = (char)(code > UINT8_MAX ? '?' : code);
        else
            ((uint32_t *)dest)[i] = code;
    }
}

farspan_status fsp_caf_convert(void *dest, struct fsp_caf_element to, const void *src, struct fsp_caf_element from,
                               size_t count)
{
    if (to.type == GFC_CHARACTER && from.type == GFC_CHARACTER) {
        for (size_t i = 0; i < count; i++)
            convert_text((char *)dest + i * to.size, to, (const char *)src + i * from.size, from);
        return FARSPAN_OK;
    }
    enum number target = number_of(to), source = number_of(from);
    if (target == NOT_A_NUMBER || source == NOT_A_NUMBER)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "cannot assign gfortran's type %d of %zu bytes to its type %d of %zu bytes", from.type,
                            from.size, to.type, to.size);
    struct run run = {dest, src, to.type == GFC_COMPLEX ? 2 : 1, from.type == GFC_COMPLEX ? 2 : 1, count};
    if (run.dest_stride == run.src_stride)
        run = (struct run){dest, src, 1, 1, count * run.dest_stride};
    else if (to.type == GFC_COMPLEX)
        memset(dest, 0, count * to.size);
    convert_from[source](target, run);
    return FARSPAN_OK;
}
