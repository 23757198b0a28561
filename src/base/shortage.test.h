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
static atomic_size_t mapped_total, thread_total;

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

/* Leaks that AddressSanitizer does not see. */
static inline size_t bytes_mapped(void)
{
    return atomic_load_explicit(&mapped_total, memory_order_relaxed);
}

static inline size_t threads_unjoined(void)
{
    return atomic_load_explicit(&thread_total, memory_order_relaxed);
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
 * __wrap_strdup and __wrap_strndup. */
#define FSP_WRAP(type, name, parameters, arguments)                                                                    \
    type __real_##name parameters;                                                                                     \
    FARSPAN_API type __wrap_##name parameters                                                                          \
    {                                                                                                                  \
        return may_allocate() ? __real_##name arguments : NULL;                                                        \
    }
FSP_WRAP(void *, malloc, (size_t size), (size))
FSP_WRAP(void *, calloc, (size_t count, size_t size), (count, size))
FSP_WRAP(void *, realloc, (void *old, size_t size), (old, size))
FSP_WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
FSP_WRAP(char *, strdup, (const char *text), (text))
FSP_WRAP(char *, strndup, (const char *text, size_t most), (text, most))

void *__real_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset);
FARSPAN_API void *__wrap_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
    void *base = may_allocate() ? __real_mmap(at, size, access, flags, fd, offset) : MAP_FAILED;
    if (base != MAP_FAILED && !(flags & MAP_FIXED))
        atomic_fetch_add_explicit(&mapped_total, size, memory_order_relaxed);
    return base;
}

int __real_munmap(void *base, size_t size);
FARSPAN_API int __wrap_munmap(void *base, size_t size)
{
    atomic_fetch_sub_explicit(&mapped_total, size, memory_order_relaxed);
    return __real_munmap(base, size);
}

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *context);
FARSPAN_API int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                                      void *context)
{
    int error = may_allocate() ? __real_pthread_create(thread, attributes, body, context) : EAGAIN;
    atomic_fetch_add_explicit(&thread_total, error == 0, memory_order_relaxed);
    return error;
}

int __real_pthread_join(pthread_t thread, void **result);
FARSPAN_API int __wrap_pthread_join(pthread_t thread, void **result)
{
    atomic_fetch_sub_explicit(&thread_total, 1, memory_order_relaxed);
    return __real_pthread_join(thread, result);
}

#endif
