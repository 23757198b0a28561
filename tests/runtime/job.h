/* For suites that every rank of a job runs. */
#ifndef FSP_TESTS_JOB_H
#define FSP_TESTS_JOB_H

#include "base/testing.h"

#include <farspan.h>

#include <pthread.h>
#include <stdlib.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline int join_job(void **state)
{
    (void)state;
    return farspan_init();
}

static inline int leave_job(void **state)
{
    (void)state;
    return farspan_finalize();
}

static inline int next_rank(void)
{
    return (farspan_rank() + 1) % farspan_size();
}

static inline int previous_rank(void)
{
    return (farspan_rank() + farspan_size() - 1) % farspan_size();
}

static inline bool is_last_rank(void)
{
    return farspan_rank() == farspan_size() - 1;
}

static inline void barrier(void)
{
    assert_ok(farspan_barrier(farspan_team_world()));
}

static inline void *allocate_zeroed(size_t size)
{
    void *block = NULL;
    assert_ok(farspan_heap_alloc_zeroed(1, size, &block));
    return block;
}

/* Bytes that differ with the seed and the position, and do not repeat at any power of two that a copy might use. */
static inline unsigned char pattern(int seed, size_t i)
{
    return (unsigned char)(1 + (i + (size_t)seed * 37) % 251);
}

static inline void fill(void *memory, size_t size, int seed)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)memory)[i] = pattern(seed, i);
}

static inline bool is_filled(const void *memory, size_t size, int seed)
{
    size_t i = 0;
    while (i < size && ((const unsigned char *)memory)[i] == pattern(seed, i))
        i++;
    return i == size;
}

static inline void *filled(size_t size, int seed)
{
    void *memory = malloc(size + 1);
    fill(memory, size, seed);
    return memory;
}

static inline bool is_neighbour(int rank)
{
    return farspan_node_of(rank) == farspan_node_of(farspan_rank());
}

struct member {
    void (*body)(farspan_team *team);
    farspan_team *team;
    pthread_t thread;
};

static inline void *run_member(void *context)
{
    struct member *member = context;
    member->body(member->team);
    assert_ok(farspan_team_destroy(member->team));
    return NULL;
}

static inline void on_threads(int count, void (*body)(farspan_team *team))
{
    struct member members[8];
    farspan_team *handles[8];
    assert_ok(farspan_team_create_threads(count, handles));
    for (int i = 0; i < count; i++) {
        members[i] = (struct member){.body = body, .team = handles[i]};
        assert_int_equal(pthread_create(&members[i].thread, NULL, run_member, &members[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
}

/* Runs the body that is a test's state on the world, and on two uneven teams in reverse order; or, with no launcher, on
 * teams of threads. */
static inline void on_teams(void **state)
{
    void (*body)(farspan_team *) = *(void (**)(farspan_team *)) * state;
    body(farspan_team_world());
    if (farspan_size() > 2) {
        farspan_team *team;
        assert_ok(farspan_team_split(farspan_team_world(), farspan_rank() % 4 == 1, -farspan_rank(), &team));
        body(team);
        assert_ok(farspan_team_destroy(team));
    }
    for (int count = 2; !farspan_launched() && count <= 5; count += 3)
        on_threads(count, body);
}

#define team_test(body)                                                                                                \
    {                                                                                                                  \
#body, on_teams, NULL, NULL, &(void (*)(farspan_team *))                                                       \
        {                                                                                                              \
            body                                                                                                       \
        }                                                                                                              \
    }

static inline bool is_zero(const void *memory, size_t size)
{
    const char *bytes = memory;
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

#endif
