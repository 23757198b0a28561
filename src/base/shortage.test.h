/* Fails the Nth allocation: of memory, of a mapping or of a thread. For tests only.
 *
 * Include it in one file of a program, and link the target `farspan-shortage`. It sees the calls of the objects that
 * are linked into the program, and not those of shared libraries.
 *
 *     for (long number = 0, failed = true; failed; number++) {
 *         fail_allocation(number);
 *         status = call();
 *         failed = allocation_failed();
 *     } */
#ifndef FSP_BASE_SHORTAGE_TEST_H
#define FSP_BASE_SHORTAGE_TEST_H

#include <farspan/status.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#define NO_ALLOCATION (-1L)

/* Relaxed throughout: they publish nothing. */
static atomic_long allocations_left = NO_ALLOCATION;
static atomic_bool shortage_lasts, shortage_met;

/* Allocation `number` of this process, counting from 0 and from now, fails. NO_ALLOCATION fails none. */
static inline void fail_allocation(long number)
{
    atomic_store_explicit(&allocations_left, number, memory_order_relaxed);
}

/* The same, and so does every later one. */
static inline void fail_allocations_from(long number)
{
    atomic_store_explicit(&shortage_lasts, true, memory_order_relaxed);
    fail_allocation(number);
}

/* Lets all further allocations succeed, and tells whether any has failed. */
static inline bool allocation_failed(void)
{
    fail_allocation(NO_ALLOCATION);
    atomic_store_explicit(&shortage_lasts, false, memory_order_relaxed);
    return atomic_exchange_explicit(&shortage_met, false, memory_order_relaxed);
}

static inline bool may_allocate(void)
{
    long left = atomic_load_explicit(&allocations_left, memory_order_relaxed);
    while (left > 0 || (left == 0 && !atomic_load_explicit(&shortage_lasts, memory_order_relaxed)))
        if (atomic_compare_exchange_weak_explicit(&allocations_left, &left, left - 1, memory_order_relaxed,
                                                  memory_order_relaxed))
            break;
    if (left != 0)
        return true;
    atomic_store_explicit(&shortage_met, true, memory_order_relaxed);
    errno = ENOMEM;
    return false;
}

/* The linker sends calls here. Defines __wrap_malloc, __wrap_calloc, __wrap_realloc, __wrap_aligned_alloc,
 * __wrap_strdup, __wrap_strndup, __wrap_mmap and __wrap_pthread_create. */
#define FSP_WRAP(type, name, parameters, arguments, failure)                                                           \
    type __real_##name parameters;                                                                                     \
    FARSPAN_API type __wrap_##name parameters                                                                          \
    {                                                                                                                  \
        return may_allocate() ? __real_##name arguments : failure;                                                     \
    }
FSP_WRAP(void *, malloc, (size_t size), (size), NULL)
FSP_WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
FSP_WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
FSP_WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
FSP_WRAP(char *, strdup, (const char *text), (text), NULL)
FSP_WRAP(char *, strndup, (const char *text, size_t most), (text, most), NULL)
FSP_WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
         (at, size, access, flags, fd, offset), MAP_FAILED)
FSP_WRAP(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *attributes, void *(*body)(void *), void *context),
         (thread, attributes, body, context), EAGAIN)

#endif
