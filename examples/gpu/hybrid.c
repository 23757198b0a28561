/* Ranks across nodes, threads within a rank, a GPU for each rank, and an NCCL allreduce. A rank's threads throw dice,
 * its GPU counts the totals, and the counts are summed over all the GPUs. A rank with no GPU counts on the host.
 *
 *     nvcc -I PREFIX/include -c hybrid_kernel.cu
 *     farspan cc hybrid.c hybrid_kernel.o -L/usr/local/cuda/lib64 -lcudart -lstdc++ -o hybrid
 *     mpirun -n 8 --map-by ppr:4:node ./hybrid
 */
#include "hybrid.h"

#include <stdio.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "hybrid: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

static farspan_status throw_dice(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    struct game *game = context;
    uint64_t first = (uint64_t)farspan_rank() * THROWS;
    for (size_t i = begin; i < end; i++) {
        uint64_t bits = (first + i + 1) * 0x9e3779b97f4a7c15U;
        bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U >> 32;
        game->throws[i] = (unsigned char)(2 + bits % 6 + bits / 6 % 6);
    }
    return FARSPAN_OK;
}

int main(void)
{
    int device;
    farspan_executor *threads, *gpu;
    farspan_team *team;
    check(farspan_init());
    check(farspan_device_choose(farspan_team_world(), &device, NULL));
    check(farspan_executor_create_pool(0, &threads));
    check(farspan_executor_create_device(device, &gpu));
    check(farspan_team_create_on(farspan_team_world(), gpu, &team));

    struct game *game, *on_gpu = NULL;
    check(farspan_memory_alloc(FARSPAN_SPACE_PINNED, device, sizeof *game, (void **)&game));
    check(farspan_memory_set(game->counts, 0, sizeof game->counts));
    check(farspan_executor_for(threads, THROWS, 0, throw_dice, game));

    if (device != FARSPAN_NO_DEVICE) { /* These four steps are queued on one stream. */
        check(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, device, sizeof *on_gpu, (void **)&on_gpu));
        check(farspan_memory_copy_on(gpu, on_gpu, game, sizeof *game));
        check(farspan_executor_launch(gpu, count_on_gpu, on_gpu));
        check(farspan_allreduce(team, on_gpu->counts, on_gpu->counts, TOTALS, FARSPAN_U64, FARSPAN_SUM));
        check(farspan_memory_copy_on(gpu, game->counts, on_gpu->counts, sizeof game->counts));
    } else {
        for (size_t i = 0; i < THROWS; i++)
            game->counts[game->throws[i]]++;
        check(farspan_allreduce(team, game->counts, game->counts, TOTALS, FARSPAN_U64, FARSPAN_SUM));
    }
    check(farspan_executor_wait(gpu));

    if (farspan_rank() == 0) {
        unsigned long long all = 0;
        for (int total = 2; total < TOTALS; total++)
            all += game->counts[total];
        printf("%llu throws on %d ranks and %d nodes, summed %s: %.2f in 36 are sevens\n", all, farspan_size(),
               farspan_node_count(), farspan_team_nccl(team) ? "by NCCL" : "on the hosts",
               36.0 * (double)game->counts[7] / (double)all);
    }

    check(farspan_memory_free(on_gpu));
    check(farspan_memory_free(game));
    check(farspan_team_destroy(team));
    farspan_executor_destroy(gpu);
    farspan_executor_destroy(threads);
    check(farspan_finalize());
    return 0;
}
