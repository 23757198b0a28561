/* The kernel of examples/gpu/hybrid.c, for the mock. */
#include "../../examples/gpu/hybrid.h"
#include "mock/mock.h"

static void count(void *data, size_t len, int value)
{
    (void)len, (void)value;
    struct game *game = data;
    for (size_t i = 0; i < THROWS; i++)
        game->counts[game->throws[i]]++;
}

int count_on_gpu(void *game, void *stream)
{
    return mock_launch(stream, count, game, sizeof(struct game), 0);
}
