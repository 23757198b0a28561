/* The standard's tables of types, as X(name, type, extra). A name starts with an underscore so that no macro of the
 * program's, such as `uint` or `size`, can replace it.
 *
 * A list that ends in _DISTINCT leaves out the typedefs of its other types, as a generic selection must. */
#ifndef FARSPAN_SHMEM_TYPES_H
#define FARSPAN_SHMEM_TYPES_H

#include <stddef.h>
#include <stdint.h>

__extension__ typedef float _Complex farspan_shmem_complexf;
__extension__ typedef double _Complex farspan_shmem_complexd;

/* clang-format off */

/* Groups that the tables share. */
#define FARSPAN_SHMEM_SIGNED(X, a) X(_int, int, a) X(_long, long, a) X(_longlong, long long, a)
#define FARSPAN_SHMEM_UNSIGNED(X, a) \
    X(_uint, unsigned int, a) X(_ulong, unsigned long, a) X(_ulonglong, unsigned long long, a)
#define FARSPAN_SHMEM_SHORTS(X, a) X(_short, short, a) X(_ushort, unsigned short, a)
#define FARSPAN_SHMEM_FLOATS(X, a) X(_float, float, a) X(_double, double, a)
#define FARSPAN_SHMEM_REALS(X, a) FARSPAN_SHMEM_FLOATS(X, a) X(_longdouble, long double, a)
#define FARSPAN_SHMEM_COMPLEX(X, a) X(_complexf, farspan_shmem_complexf, a) X(_complexd, farspan_shmem_complexd, a)

/* Atomics. Their deprecated names take these too, which is more than the standard asks. */
#define FARSPAN_SHMEM_AMO_DISTINCT(X, a) FARSPAN_SHMEM_SIGNED(X, a) FARSPAN_SHMEM_UNSIGNED(X, a)
#define FARSPAN_SHMEM_AMO(X, a) \
    FARSPAN_SHMEM_AMO_DISTINCT(X, a) X(_int32, int32_t, a) X(_int64, int64_t, a) X(_uint32, uint32_t, a) \
    X(_uint64, uint64_t, a) X(_size, size_t, a) X(_ptrdiff, ptrdiff_t, a)
#define FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT(X, a) FARSPAN_SHMEM_AMO_DISTINCT(X, a) FARSPAN_SHMEM_FLOATS(X, a)
#define FARSPAN_SHMEM_EXTENDED_AMO(X, a) FARSPAN_SHMEM_AMO(X, a) FARSPAN_SHMEM_FLOATS(X, a)
#define FARSPAN_SHMEM_BITWISE_AMO_DISTINCT(X, a) \
    FARSPAN_SHMEM_UNSIGNED(X, a) X(_int32, int32_t, a) X(_int64, int64_t, a)
#define FARSPAN_SHMEM_BITWISE_AMO(X, a) \
    FARSPAN_SHMEM_BITWISE_AMO_DISTINCT(X, a) X(_uint32, uint32_t, a) X(_uint64, uint64_t, a)

/* Waits and tests. The standard allows the shorts only for one variable, but programs use them in sets too. */
#define FARSPAN_SHMEM_WAIT_DISTINCT(X, a) FARSPAN_SHMEM_AMO_DISTINCT(X, a) FARSPAN_SHMEM_SHORTS(X, a)
#define FARSPAN_SHMEM_WAIT(X, a) FARSPAN_SHMEM_AMO(X, a) FARSPAN_SHMEM_SHORTS(X, a)

/* Transfers, collectives that move data, and the reductions min and max. */
#define FARSPAN_SHMEM_CHARS(X, a) X(_char, char, a) X(_schar, signed char, a) X(_uchar, unsigned char, a)
#define FARSPAN_SHMEM_RMA_DISTINCT(X, a) \
    FARSPAN_SHMEM_WAIT_DISTINCT(X, a) FARSPAN_SHMEM_CHARS(X, a) FARSPAN_SHMEM_REALS(X, a)
#define FARSPAN_SHMEM_RMA(X, a) \
    FARSPAN_SHMEM_WAIT(X, a) FARSPAN_SHMEM_CHARS(X, a) FARSPAN_SHMEM_REALS(X, a) \
    X(_int8, int8_t, a) X(_int16, int16_t, a) X(_uint8, uint8_t, a) X(_uint16, uint16_t, a)

/* The bits of an element in shmem_put32 and its like, as X(bits). */
#define FARSPAN_SHMEM_SIZES(X) X(8) X(16) X(32) X(64) X(128)

/* The other reductions over a team. */
#define FARSPAN_SHMEM_ARITHMETIC_DISTINCT(X, a) FARSPAN_SHMEM_RMA_DISTINCT(X, a) FARSPAN_SHMEM_COMPLEX(X, a)
#define FARSPAN_SHMEM_ARITHMETIC(X, a) FARSPAN_SHMEM_RMA(X, a) FARSPAN_SHMEM_COMPLEX(X, a)
#define FARSPAN_SHMEM_BITWISE_DISTINCT(X, a) \
    FARSPAN_SHMEM_BITWISE_AMO_DISTINCT(X, a) X(_uchar, unsigned char, a) X(_ushort, unsigned short, a) \
    X(_int8, int8_t, a) X(_int16, int16_t, a)
#define FARSPAN_SHMEM_BITWISE(X, a) \
    FARSPAN_SHMEM_BITWISE_DISTINCT(X, a) X(_uint8, uint8_t, a) X(_uint16, uint16_t, a) X(_uint32, uint32_t, a) \
    X(_uint64, uint64_t, a) X(_size, size_t, a)

/* Deprecated routines: shmem_long_wait and its like, and reductions over an active set. */
#define FARSPAN_SHMEM_OLD_INTEGERS(X, a) X(_short, short, a) FARSPAN_SHMEM_SIGNED(X, a)
#define FARSPAN_SHMEM_OLD_ORDERED(X, a) FARSPAN_SHMEM_OLD_INTEGERS(X, a) FARSPAN_SHMEM_REALS(X, a)
#define FARSPAN_SHMEM_OLD_ARITHMETIC(X, a) FARSPAN_SHMEM_OLD_ORDERED(X, a) FARSPAN_SHMEM_COMPLEX(X, a)

/* clang-format on */
#endif
