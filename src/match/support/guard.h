/* Failure deep inside the solver, and growable arrays.
 *
 * The solver's loops can fail only by running out of memory or losing a peer. They raise the status to the nearest
 * guard rather than return it. All their memory belongs to an object that outlives the guard, so nothing leaks. */
#ifndef FSP_MATCH_GUARD_H
#define FSP_MATCH_GUARD_H

#include <stddef.h>

#include "farspan/status.h"
#include "match/support/numbers.h"

#define FSP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Runs `work` and returns FARSPAN_OK, or the status that it raised. Guards nest. */
farspan_status fsp_guard(void (*work)(void *context), void *context);

/* Leaves for this thread's innermost guard. The failure must already be worded. */
_Noreturn void fsp_raise(farspan_status status);

static inline void fsp_check(farspan_status status)
{
    if (FSP_UNLIKELY(status != FARSPAN_OK))
        fsp_raise(status);
}

/* Starts zeroed. `at` is aligned to 64 bytes, and moves when the array grows. Release it with free(). */
#define FSP_ARRAY(T)                                                                                                   \
    struct {                                                                                                           \
        T *at;                                                                                                         \
        size_t count, capacity;                                                                                        \
    }

/* Returns room for `wanted` or more elements, which holds the first `kept` of `old`, and frees `old`. Raises. */
void *fsp_array_grow(void *old, size_t kept, size_t wanted, size_t element_size, size_t *capacity);

/* Makes room for `wanted` elements and keeps the first `count`. */
#define FSP_RESERVE(array, wanted)                                                                                     \
    (FSP_UNLIKELY((wanted) > (array).capacity)                                                                         \
         ? (void)((array).at =                                                                                         \
                      fsp_array_grow((array).at, (array).count, (wanted), sizeof *(array).at, &(array).capacity))      \
         : (void)0)

/* Appends an element and points to it. */
#define FSP_PUSH(array) (FSP_RESERVE(array, (array).count + 1), &(array).at[(array).count++])

#endif
