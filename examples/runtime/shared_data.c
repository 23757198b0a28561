/* Every rank reads the whole of a data set that its node holds once.
 *
 *     farspan run -n 8 ./shared_data [MIB]
 */
#include <farspan.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "shared_data: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

/* This process's share of the memory that it uses: a page that several map is divided among them. */
static int64_t kib_held(void)
{
    int64_t kib = 0;
    char line[256];
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Pss:", 4) == 0)
            kib = strtoll(line + 4, NULL, 10);
    if (file)
        fclose(file);
    return kib;
}

int main(int argc, char **argv)
{
    check(farspan_init());
    farspan_team *world = farspan_team_world();
    long mib = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
    if (mib < 1 || mib > 1 << 30)
        check(farspan_fail(FARSPAN_ERR_ARG, "'%s' is not a number of MiB", argv[1]));
    size_t count = ((size_t)mib << 20) / sizeof(uint64_t);

    uint64_t *data, sum = 0;
    bool writer;
    check(farspan_shared_alloc_placed(count * sizeof *data, FARSPAN_INTERLEAVED, (void **)&data, &writer));
    for (size_t i = 0; writer && i < count; i++)
        data[i] = i;
    check(farspan_barrier(farspan_team_node()));

    for (size_t i = 0; i < count; i++)
        sum += data[i];
    check(farspan_allreduce(world, &sum, &sum, 1, FARSPAN_U64, FARSPAN_MIN));

    int64_t kib = kib_held();
    check(farspan_reduce(world, &kib, &kib, 1, FARSPAN_I64, FARSPAN_SUM, 0));
    if (farspan_rank() == 0)
        printf("%d ranks each summed %ld MiB to %llu; together they hold %d MiB\n", farspan_size(), mib,
               (unsigned long long)sum, (int)(kib >> 10));

    check(farspan_shared_free(data));
    check(farspan_finalize());
    return 0;
}
