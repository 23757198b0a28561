/* The suite that every PE of a job runs, on any number of PEs and nodes. */
#ifndef FSP_TESTS_OPENSHMEM_SUITE_H
#define FSP_TESTS_OPENSHMEM_SUITE_H

#include "base/testing.h"

#include <shmem.h>

#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
enum { MOST_PES = 16, AREA = 16384 };

extern int me, pes, next, previous;

/* AREA symmetric bytes each. The suite runs with them in the heap, and again in static variables. */
extern unsigned char *area, *other_area;

/* A context whose team is the world backwards. */
extern shmem_team_t backwards;
extern shmem_ctx_t backwards_ctx;

static inline int backwards_pe(int pe)
{
    return pes - 1 - pe;
}

/* Collective: zeroes both areas. */
void clear_areas(void);

static inline unsigned char pattern(int pe, size_t i)
{
    return (unsigned char)(1 + (i + (size_t)pe * 37) % 251);
}

void fill(unsigned char *bytes, size_t len, int pe);

/* A family's members: shmem_<type>put<bits>. Those whose arguments are all pointers and counts are found by name and
 * called through one signature, which tests each of them for little compiling. */
struct member {
    const char *type, *bits;
    size_t size;
};
enum { TYPED_MEMBERS = 24, SIZED_MEMBERS = TYPED_MEMBERS + 5, ALL_MEMBERS = SIZED_MEMBERS + 1 };
extern const struct member members[ALL_MEMBERS];

typedef void routine_fn(void);
routine_fn *routine(const char *format, ...) FARSPAN_PRINTF(1, 2);

int run_atomics(void), run_collectives(void), run_memory(void), run_teams(void), run_transfers(void), run_waits(void);

#endif
