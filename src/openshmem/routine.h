/* What the routines are made of. A typed routine only passes its name and its element's size to an ordinary function.
 */
#ifndef FSP_OPENSHMEM_ROUTINE_H
#define FSP_OPENSHMEM_ROUTINE_H

#include "base/common.h"

#include <farspan.h>
#include <pshmem.h>

#include <stdatomic.h>

/* Heads the definition of `name`, and makes its name in the profiling interface an alias. The parentheses keep a
 * generic macro of the same name out. The library never calls a routine: a profiler or a vendor's library may own the
 * name. */
#define FSP_ROUTINE(Result, name, ...)                                                                                 \
    Result p##name(__VA_ARGS__) __attribute__((alias(#name)));                                                         \
    Result(name)(__VA_ARGS__)

/* Defines a routine of one statement. */
#define FSP_ROUTINE_DOING(Result, name, statement, ...)                                                                \
    FSP_ROUTINE(Result, name, __VA_ARGS__)                                                                             \
    {                                                                                                                  \
        statement;                                                                                                     \
    }

/* Defines shmem<name> and shmem_ctx<name>. `statement` finds in `pe` a PE of the world team. */
#define FSP_ROUTINE_PAIR(Result, name, statement, ...)                                                                 \
    FSP_ROUTINE_DOING(Result, shmem##name, statement, __VA_ARGS__)                                                     \
    FSP_ROUTINE(Result, shmem_ctx##name, shmem_ctx_t ctx, __VA_ARGS__)                                                 \
    {                                                                                                                  \
        pe = fsp_shmem_world_pe(ctx, pe, __func__);                                                                    \
        statement;                                                                                                     \
    }

static inline void fsp_shmem_restore_name(const char *const *name)
{
    farspan_name_waits(*name);
}

/* Until the end of the block, the runtime's reports say that this thread waits in `routine`. */
#define FSP_WAITS_IN(routine)                                                                                          \
    const char *const name_before __attribute__((cleanup(fsp_shmem_restore_name), unused)) = farspan_name_waits(routine)

/* On a function that hundreds of routines share: one copy, reached by a jump, is as fast and compiles far sooner. */
#define FSP_SHARED_BODY __attribute__((noinline))

#define FSP_LEAST_PAGE 4096

#define FSP_IS_SIGNED(T) ((T)-1 < (T)1)

/* Between the first shmem_init() and the last shmem_finalize(). Stored with release, after all that it stands for. */
extern FSP_HIDDEN atomic_bool fsp_shmem_ready;

/* See shmem/inline.h, which the library itself leaves out. */
extern __attribute__((visibility("default"))) int farspan_shmem_all_mapped;

static inline bool fsp_shmem_is_ready(void)
{
    return atomic_load_explicit(&fsp_shmem_ready, memory_order_acquire); /* See fsp_shmem_ready. */
}

/* error.c. OpenSHMEM has no error codes to speak of, so misuse ends the job with a message. */
void fsp_shmem_report(const char *routine, const char *format, ...) FARSPAN_PRINTF(2, 3);
FSP_COLD _Noreturn void fsp_shmem_fail(const char *routine, const char *format, ...) FARSPAN_PRINTF(2, 3);

/* These two follow a failure of the runtime's. The second looks for its cause in the routine's own arguments first. */
FSP_COLD _Noreturn void fsp_shmem_give_up(const char *routine);
FSP_COLD _Noreturn void fsp_shmem_refuse(const char *routine, const char *argument, const void *address, size_t len,
                                         int pe);

/* Each of these returns only if its argument is good. `address` may be anything if `len` is 0. */
void fsp_shmem_need_pe(const char *routine, int pe);
void fsp_shmem_need_symmetric(const char *routine, const char *argument, const void *address, size_t len);
void fsp_shmem_need_readable(const char *routine, const char *argument, const void *address, size_t len);

static inline void fsp_shmem_need_init(const char *routine)
{
    if (!FSP_LIKELY(fsp_shmem_is_ready()))
        fsp_shmem_give_up(routine);
}

static inline void fsp_shmem_need_pointer(const char *routine, const char *argument, const void *pointer)
{
    if (!FSP_LIKELY(pointer))
        fsp_shmem_fail(routine, "%s is NULL", argument);
}

static inline void fsp_shmem_check(const char *routine, farspan_status status)
{
    if (!FSP_LIKELY(status == FARSPAN_OK))
        fsp_shmem_give_up(routine);
}

/* fsp_shmem_check() for a call of the runtime's that may wait for other PEs. */
#define FSP_AWAIT(routine, call)                                                                                       \
    do {                                                                                                               \
        FSP_WAITS_IN(routine);                                                                                         \
        fsp_shmem_check(routine, call);                                                                                \
    } while (0)

static inline size_t fsp_shmem_bytes(const char *routine, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        fsp_shmem_fail(routine, "%zu elements of %zu bytes overflow a size_t", count, size);
    return bytes;
}

/* context.c */
int fsp_shmem_translate_pe(shmem_ctx_t ctx, int pe, const char *routine);

static inline int fsp_shmem_world_pe(shmem_ctx_t ctx, int pe, const char *routine)
{
    return ctx == SHMEM_CTX_DEFAULT ? pe : fsp_shmem_translate_pe(ctx, pe, routine);
}

#endif
