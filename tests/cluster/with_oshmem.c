/* A program that uses a vendor's OpenSHMEM itself, and hands it to Farspan. Rank 0 prints what it found. */
#include <farspan.h>

#include <shmem.h>
#include <stdio.h>

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "with-oshmem: %s: %s\n", what, farspan_last_error());
        shmem_global_exit(1);
    }
}

#define REQUIRE(condition) require(condition, #condition)
#define CHECK(call) require((call) == FARSPAN_OK, #call)

int main(void)
{
    shmem_init();
    CHECK(farspan_backend_configure(FARSPAN_BACKEND_OPENSHMEM, FARSPAN_ADOPTED));
    CHECK(farspan_init());
    int rank = farspan_rank(), size = farspan_size();
    REQUIRE(rank == shmem_my_pe() && size == shmem_n_pes());

    long *theirs = shmem_malloc(sizeof *theirs);
    uint64_t *ours;
    CHECK(farspan_heap_alloc_zeroed(1, sizeof *ours, (void **)&ours));
    CHECK(farspan_atomic_add_u64((rank + 1) % size, ours, (uint64_t)rank, NULL));
    CHECK(farspan_barrier(farspan_team_world()));
    shmem_long_p(theirs, rank, (rank + 1) % size);
    shmem_barrier_all();
    REQUIRE(*theirs == (rank + size - 1) % size && *ours == (uint64_t)*theirs);

    farspan_backend_info info;
    CHECK(farspan_backend_query(FARSPAN_BACKEND_OPENSHMEM, &info));
    if (rank == 0 && info.present && info.ownership == FARSPAN_ADOPTED)
        printf("adopted on %d nodes\n", farspan_node_count());
    CHECK(farspan_finalize());
    shmem_free(theirs);
    shmem_finalize();
    return 0;
}
