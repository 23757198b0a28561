/* Every access is seq_cst, so atomics order the caller's other accesses and can wake a sleeping wait. */
#include <farspan/atomic.h>

#include "runtime/access.h"

enum op { OP_FETCH, OP_SWAP, OP_COMPARE_SWAP, OP_ADD, OP_AND, OP_OR, OP_XOR, OP_MIN, OP_MAX };

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Defines execute_i32, execute_u32, execute_i64 and execute_u64, which return the old value. */
#define FSP_DEFINE_EXECUTE(tag, T)                                                                                     \
    static ALWAYS_INLINE T execute_##tag(_Atomic T *word, enum op op, T value, T seen)                                 \
    {                                                                                                                  \
        switch (op) {                                                                                                  \
        case OP_FETCH:                                                                                                 \
            return atomic_load_explicit(word, memory_order_seq_cst);                                                   \
        case OP_SWAP:                                                                                                  \
            return atomic_exchange_explicit(word, value, memory_order_seq_cst);                                        \
        case OP_ADD:                                                                                                   \
            return atomic_fetch_add_explicit(word, value, memory_order_seq_cst);                                       \
        case OP_AND:                                                                                                   \
            return atomic_fetch_and_explicit(word, value, memory_order_seq_cst);                                       \
        case OP_OR:                                                                                                    \
            return atomic_fetch_or_explicit(word, value, memory_order_seq_cst);                                        \
        case OP_XOR:                                                                                                   \
            return atomic_fetch_xor_explicit(word, value, memory_order_seq_cst);                                       \
        case OP_COMPARE_SWAP:                                                                                          \
            atomic_compare_exchange_strong_explicit(word, &seen, value, memory_order_seq_cst, memory_order_seq_cst);   \
            break;                                                                                                     \
        case OP_MIN:                                                                                                   \
        case OP_MAX:                                                                                                   \
            seen = atomic_load_explicit(word, memory_order_seq_cst);                                                   \
            while ((op == OP_MIN ? value < seen : value > seen) &&                                                     \
                   !atomic_compare_exchange_weak_explicit(word, &seen, value, memory_order_seq_cst,                    \
                                                          memory_order_seq_cst))                                       \
                ;                                                                                                      \
        }                                                                                                              \
        return seen;                                                                                                   \
    }
FARSPAN_ATOMIC_TYPES(FSP_DEFINE_EXECUTE)

/* Defines apply_i32, apply_u32, apply_i64 and apply_u64. */
#define FSP_DEFINE_APPLY(tag, T)                                                                                       \
    static ALWAYS_INLINE farspan_status apply_##tag(const char *call, int rank, const T *word, enum op op, T value,    \
                                                    T expected, T *old)                                                \
    {                                                                                                                  \
        _Atomic T *target = fsp_locate_word(rank, word, sizeof(T));                                                    \
        if (!target)                                                                                                   \
            return fsp_refuse_word(call, rank, word, sizeof(T));                                                       \
        T before = execute_##tag(target, op, value, expected);                                                         \
        if (old)                                                                                                       \
            *old = before;                                                                                             \
        if (op != OP_FETCH)                                                                                            \
            fsp_ring_doorbell(rank);                                                                                   \
        return FARSPAN_OK;                                                                                             \
    }
FARSPAN_ATOMIC_TYPES(FSP_DEFINE_APPLY)

#define FSP_DEFINE_UPDATE(name, op, tag, T)                                                                            \
    farspan_status farspan_atomic_##name##_##tag(int rank, T *word, T value, T *old)                                   \
    {                                                                                                                  \
        return apply_##tag(__func__, rank, word, op, value, 0, old);                                                   \
    }

/* Defines the functions that farspan/atomic.h lists, such as farspan_atomic_add_u64. */
#define FSP_DEFINE_ATOMICS(tag, T)                                                                                     \
    farspan_status farspan_atomic_fetch_##tag(int rank, const T *word, T *value)                                       \
    {                                                                                                                  \
        return apply_##tag(__func__, rank, word, OP_FETCH, 0, 0, value);                                               \
    }                                                                                                                  \
    farspan_status farspan_atomic_set_##tag(int rank, T *word, T value)                                                \
    {                                                                                                                  \
        return apply_##tag(__func__, rank, word, OP_SWAP, value, 0, NULL);                                             \
    }                                                                                                                  \
    farspan_status farspan_atomic_compare_swap_##tag(int rank, T *word, T expected, T value, T *old)                   \
    {                                                                                                                  \
        return apply_##tag(__func__, rank, word, OP_COMPARE_SWAP, value, expected, old);                               \
    }                                                                                                                  \
    FSP_DEFINE_UPDATE(swap, OP_SWAP, tag, T)                                                                           \
    FSP_DEFINE_UPDATE(add, OP_ADD, tag, T)                                                                             \
    FSP_DEFINE_UPDATE(and, OP_AND, tag, T)                                                                             \
    FSP_DEFINE_UPDATE(or, OP_OR, tag, T)                                                                               \
    FSP_DEFINE_UPDATE(xor, OP_XOR, tag, T)                                                                             \
    FSP_DEFINE_UPDATE(min, OP_MIN, tag, T)                                                                             \
    FSP_DEFINE_UPDATE(max, OP_MAX, tag, T)
FARSPAN_ATOMIC_TYPES(FSP_DEFINE_ATOMICS)
