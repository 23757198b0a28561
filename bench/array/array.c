/* The algorithms on 20 million random doubles, beside hand-written loops, as "name value unit". A time is for one call
 * on the whole array, between barriers, and is the median of 5; the runs of a pair alternate.
 *
 *     farspan run -n 2 build/bench/array [NAME]...       reduce, transform, scan, sort, scatter; all by default
 */
#include <farspan.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 20000000, REPEATS = 5, TABLE = 1 << 20, UPDATES = 1 << 21, SINGLE_UPDATES = 1 << 10, LANES = 16 };

static farspan_array *source, *dest, *table, *indices, *values;
static double total;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "benchmark failed: %s\n", what);
        farspan_abort(1);
    }
}

static void check(farspan_status status)
{
    require(status == FARSPAN_OK, farspan_last_error());
}

static bool is_near(double a, double b)
{
    return a - b <= 1e-9 * b && b - a <= 1e-9 * b;
}

/* SplitMix64. */
static uint64_t random_bits(uint64_t index)
{
    uint64_t x = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static farspan_status set_doubles(void *context, const farspan_run *run)
{
    (void)context;
    for (size_t i = 0; i < run->count; i++)
        ((double *)run->data)[i] = (double)(random_bits(run->flat + i) >> 11) * 0x1p-53;
    return FARSPAN_OK;
}

static farspan_status set_indices(void *context, const farspan_run *run)
{
    (void)context;
    for (size_t i = 0; i < run->count; i++)
        ((uint64_t *)run->data)[i] = random_bits(run->flat + i) % TABLE;
    return FARSPAN_OK;
}

static farspan_array *vector(farspan_type type, size_t size)
{
    farspan_array *array;
    check(farspan_array_create(farspan_team_world(), &(farspan_array_spec){.type = type, .ndims = 1, .shape = {size}},
                               &array));
    return array;
}

static void reduce(void)
{
    check(farspan_array_reduce(NULL, source, FARSPAN_SUM, &total));
}

static void reduce_by_hand(void)
{
    farspan_array_view part = farspan_array_local(source);
    const double *x = part.data, *end = x + part.count;
    double lanes[LANES] = {0}, sum = 0;
    for (; end - x >= LANES; x += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += x[lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane] + (lane < end - x ? x[lane] : 0);
    check(farspan_allreduce(farspan_team_world(), &sum, &total, 1, FARSPAN_F64, FARSPAN_SUM));
}

static farspan_status scale(void *context, void *out, const void *const *in, size_t count, int worker)
{
    (void)context, (void)worker;
    const double *restrict x = in[0];
    double *restrict y = out;
    for (size_t i = 0; i < count; i++)
        y[i] = 2 * x[i] + 1;
    return FARSPAN_OK;
}

static void transform(void)
{
    check(farspan_array_transform(NULL, dest, &source, 1, scale, NULL));
}

static void transform_by_hand(void)
{
    farspan_array_view part = farspan_array_local(source);
    scale(NULL, farspan_array_local(dest).data, (const void *[]){part.data}, part.count, 0);
}

static void scan(void)
{
    check(farspan_array_scan(NULL, dest, source, FARSPAN_SUM));
}

static void unsort(void)
{
    check(farspan_array_copy(NULL, dest, source));
}

static void sort(void)
{
    check(farspan_array_sort(NULL, dest, FARSPAN_ASCENDING));
}

static void scatter_add(void)
{
    check(farspan_array_scatter_add(NULL, table, indices, values));
}

/* One atomic an element, each complete on return. */
static void accumulate_each(void)
{
    for (int i = farspan_rank(); i < SINGLE_UPDATES; i += farspan_size())
        check(
            farspan_array_accumulate(table, (size_t[]){random_bits((uint64_t)i) % TABLE}, &(uint64_t){1}, FARSPAN_SUM));
}

static uint64_t *counters;

/* The same on the symmetric heap, waiting for none until the end. */
static void add_each_without_waiting(void)
{
    uint64_t ranks = (uint64_t)farspan_size();
    for (int i = farspan_rank(); i < 64 * SINGLE_UPDATES; i += farspan_size()) {
        uint64_t index = random_bits((uint64_t)i) % TABLE;
        check(farspan_atomic_add_u64((int)(index % ranks), &counters[index / ranks], 1, NULL));
    }
    check(farspan_quiet());
}

struct contestant {
    const char *name;
    void (*run)(void), (*prepare)(void);
    double per; /* What the time is divided by. */
    double times[REPEATS];
};

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The list ends at one with no name. */
static void race(struct contestant *list)
{
    for (int repeat = 0; repeat < REPEATS; repeat++)
        for (struct contestant *each = list; each->name; each++) {
            if (each->prepare)
                each->prepare();
            check(farspan_barrier(farspan_team_world()));
            double start = farspan_time();
            each->run();
            check(farspan_barrier(farspan_team_world()));
            each->times[repeat] = farspan_time() - start;
        }
    for (struct contestant *each = list; each->name && farspan_rank() == 0; each++) {
        qsort(each->times, REPEATS, sizeof *each->times, by_value);
        printf("%s %.*f ns\n", each->name, each->per > 0,
               1e9 * each->times[REPEATS / 2] / (each->per > 0 ? each->per : 1));
        fflush(stdout);
    }
}

#define RACE(...) race((struct contestant[]){__VA_ARGS__, {0}})

static double sum_of(const farspan_array *array)
{
    double sum;
    check(farspan_array_reduce(NULL, array, FARSPAN_SUM, &sum));
    return sum;
}

static void check_sorted(void)
{
    farspan_array_view part = farspan_array_local(dest);
    const double *x = part.data;
    double before = 0;
    if (part.offset[0] > 0)
        check(farspan_array_get(dest, (size_t[]){part.offset[0] - 1}, &before));
    for (size_t i = 0; i < part.count; before = x[i++])
        require(before <= x[i], "the sort is out of order");
    require(is_near(sum_of(dest), sum_of(source)), "the sort lost elements");
}

static void race_scatters(void)
{
    uint64_t sum;
    table = vector(FARSPAN_U64, TABLE);
    indices = vector(FARSPAN_U64, UPDATES);
    values = vector(FARSPAN_U64, UPDATES);
    check(farspan_heap_alloc_zeroed(TABLE / (size_t)farspan_size() + 1, sizeof *counters, (void **)&counters));
    check(farspan_array_for_each(NULL, indices, set_indices, NULL));
    check(farspan_array_fill(NULL, values, &(uint64_t){1}));
    RACE({.name = "scatter_add_element", .run = scatter_add, .per = UPDATES},
         {.name = "atomic_element", .run = accumulate_each, .per = SINGLE_UPDATES},
         {.name = "unwaited_atomic_element", .run = add_each_without_waiting, .per = 64 * SINGLE_UPDATES});
    check(farspan_array_reduce(NULL, table, FARSPAN_SUM, &sum));
    require(sum == (uint64_t)REPEATS * (UPDATES + SINGLE_UPDATES), "updates were lost");
    check(farspan_array_destroy(values));
    check(farspan_array_destroy(indices));
    check(farspan_array_destroy(table));
}

static void run(const char *name)
{
    if (strcmp(name, "scatter") == 0) {
        race_scatters();
        return;
    }
    if (!source) {
        source = vector(FARSPAN_F64, SIZE);
        dest = vector(FARSPAN_F64, SIZE);
        check(farspan_array_for_each(NULL, source, set_doubles, NULL));
        unsort(); /* Takes the page faults. */
    }
    if (strcmp(name, "reduce") == 0) {
        RACE({.name = "reduce", .run = reduce}, {.name = "reduce_by_hand", .run = reduce_by_hand});
        require(is_near(sum_of(source), total), "the sums differ");
    } else if (strcmp(name, "transform") == 0) {
        RACE({.name = "transform", .run = transform}, {.name = "transform_by_hand", .run = transform_by_hand});
        unsort();
        transform();
        require(is_near(sum_of(dest), 2 * sum_of(source) + SIZE), "the transform is wrong");
    } else if (strcmp(name, "scan") == 0) {
        RACE({.name = "scan", .run = scan});
        check(farspan_array_get(dest, (size_t[]){SIZE - 1}, &total));
        require(is_near(total, sum_of(source)), "the scan does not end in the sum");
    } else {
        require(strcmp(name, "sort") == 0, "the names are reduce, transform, scan, sort and scatter");
        RACE({.name = "sort", .run = sort, .prepare = unsort});
        check_sorted();
    }
}

int main(int argc, char **argv)
{
    static const char *const all[] = {"reduce", "transform", "scan", "sort", "scatter"};
    check(farspan_init());
    for (int i = 0; i < (argc > 1 ? argc - 1 : (int)(sizeof all / sizeof *all)); i++)
        run(argc > 1 ? argv[i + 1] : all[i]);
    check(farspan_array_destroy(dest));
    check(farspan_array_destroy(source));
    check(farspan_finalize());
    return 0;
}
