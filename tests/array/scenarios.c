/* Jobs for the Python tests. Rank 0 prints a failure, as "STATUS message", and every rank then exits with 0.
 *
 *     scenarios convert IN OUT FLAGS LAYOUT [IN OUT FLAGS LAYOUT]...    loads each file and saves it again
 *     scenarios no-room IN OUT FLAGS LAYOUT                             the same; the last rank cannot write
 *     scenarios killed IN OUT FLAGS LAYOUT                              the same; it dies as it writes
 *     scenarios histogram IN LOW HIGH BINS                              prints the counts
 *     scenarios sort-memory KEYS LAYOUT                                 prints the most memory used, in shares
 */
#include <farspan.h>

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static bool succeeds(farspan_status status)
{
    if (status != FARSPAN_OK && farspan_rank() == 0)
        printf("%s %s\n", farspan_status_name(status), farspan_last_error());
    return status == FARSPAN_OK;
}

static void check(farspan_status status)
{
    if (!succeeds(status))
        farspan_abort(1);
}

static farspan_layout layout_named(const char *name)
{
    farspan_layout layout = {.replicated = strcmp(name, "replicated") == 0};
    for (int d = 0; d < FARSPAN_ARRAY_MAX_DIMS; d++) {
        layout.block[d] = strcmp(name, "block-cyclic") == 0 ? 3 : 0;
        layout.halo[d] = strcmp(name, "halo") == 0;
        layout.distribution[d] = layout.block[d]               ? FARSPAN_BLOCK_CYCLIC
                                 : strcmp(name, "cyclic") == 0 ? FARSPAN_CYCLIC
                                                               : FARSPAN_BLOCK;
    }
    return layout;
}

static void convert(const char *scenario, char **words)
{
    farspan_layout layout = layout_named(words[3]);
    farspan_array_spec spec;
    farspan_array *array;
    if (!succeeds(farspan_npy_load(farspan_team_world(), words[0], &layout, &array)))
        return;
    if (farspan_rank() == 0 && (farspan_npy_describe(words[0], &spec) != FARSPAN_OK ||
                                memcmp(spec.shape, farspan_array_describe(array)->shape, sizeof spec.shape) != 0))
        puts("the file is described wrongly");
    if (strcmp(scenario, "convert") != 0 && farspan_rank() == farspan_size() - 1) {
        signal(SIGXFSZ, strcmp(scenario, "killed") == 0 ? SIG_DFL : SIG_IGN);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    }
    succeeds(farspan_npy_save(array, words[1], (unsigned)strtoul(words[2], NULL, 10)));
    check(farspan_array_destroy(array));
}

static void histogram(char **words)
{
    size_t bins = strtoul(words[3], NULL, 10);
    uint64_t *counts = calloc(bins, sizeof *counts);
    farspan_array *array;
    check(farspan_npy_load(farspan_team_world(), words[0], NULL, &array));
    check(farspan_array_histogram(NULL, array, strtod(words[1], NULL), strtod(words[2], NULL), bins, counts));
    for (size_t bin = 0; bin < bins && farspan_rank() == 0; bin++)
        printf("%" PRIu64 "\n", counts[bin]);
    check(farspan_array_destroy(array));
    free(counts);
}

static farspan_status set_keys(void *pattern, const farspan_run *run)
{
    bool equal = strcmp(pattern, "equal") == 0, sorted = strcmp(pattern, "sorted") == 0,
         nan = strcmp(pattern, "nan") == 0;
    for (size_t i = 0; i < run->count; i++) {
        uint64_t flat = run->flat + i * run->step, mixed = flat * UINT64_C(0x9e3779b97f4a7c15);
        ((double *)run->data)[i] = equal             ? 1
                                   : sorted          ? (double)flat
                                   : nan && flat % 3 ? NAN
                                                     : (double)(mixed >> flat % 64);
    }
    return FARSPAN_OK;
}

/* The most that was ever resident, less what is shared now: neighbours' parts count there once they are read. */
static double private_peak(void)
{
    double kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0 || strncmp(line, "RssShmem:", 9) == 0)
            kib += (line[0] == 'V' ? 1 : -1) * strtod(strchr(line, ':') + 1, NULL);
    if (status)
        fclose(status);
    return 1024 * kib;
}

static void sort_memory(char **words)
{
    size_t share = 2000000;
    farspan_array_spec spec = {
        .type = FARSPAN_F64, .ndims = 1, .shape = {share * (size_t)farspan_size()}, .layout = layout_named(words[1])};
    farspan_array *array;
    check(farspan_array_create(farspan_team_world(), &spec, &array));
    check(farspan_array_for_each(NULL, array, set_keys, words[0]));
    double before = private_peak();
    check(farspan_array_sort(NULL, array, FARSPAN_ASCENDING));
    double shares = 1 + (private_peak() - before) / (double)(share * sizeof(double));
    check(farspan_allreduce(farspan_team_world(), &shares, &shares, 1, FARSPAN_F64, FARSPAN_MAX));
    if (farspan_rank() == 0)
        printf("%.2f\n", shares);
    check(farspan_array_destroy(array));
}

int main(int argc, char **argv)
{
    check(farspan_init());
    if (argc == 6 && strcmp(argv[1], "histogram") == 0)
        histogram(argv + 2);
    else if (argc == 4 && strcmp(argv[1], "sort-memory") == 0)
        sort_memory(argv + 2);
    else
        for (int i = 2; i + 4 <= argc; i += 4)
            convert(argv[1], argv + i);
    check(farspan_finalize());
    return 0;
}
