#include "suite.h"

#include <complex.h>

enum { ELEMENTS = 3, DEST_STRIDE = 2, SOURCE_STRIDE = 3 };
enum exchange { BROADCAST, COLLECT, FCOLLECT, ALLTOALL, ALLTOALLS, EXCHANGE_COUNT };
static const char *const exchange_names[] = {"broadcast", "collect", "fcollect", "alltoall", "alltoalls"};

static long work[SHMEM_SYNC_SIZE];

/* A team or an active set, by its PEs in the world. */
struct group {
    int start, stride, size, me;
    bool is_team;
};

/* In a collect, member i gives i elements. A broadcast's root is the last member. */
static void expect(enum exchange exchange, struct group group, size_t size, unsigned char *wanted)
{
    size_t len = ELEMENTS * size;
    unsigned char source[MOST_PES * ELEMENTS * SOURCE_STRIDE * 16];
    for (size_t i = 0; i < (size_t)group.size; i++) {
        fill(source, (size_t)group.size * len * SOURCE_STRIDE, group.start + (int)i * group.stride);
        const unsigned char *piece = source + (size_t)group.me * len;
        if (exchange == BROADCAST && (group.is_team || group.me != group.size - 1))
            memcpy(wanted, source, len);
        else if (exchange == COLLECT)
            wanted = mempcpy(wanted, source, i * size);
        else if (exchange == FCOLLECT || exchange == ALLTOALL)
            wanted = mempcpy(wanted, exchange == FCOLLECT ? source : piece, len);
        for (size_t j = 0; exchange == ALLTOALLS && j < ELEMENTS; j++, wanted += DEST_STRIDE * size)
            memcpy(wanted, source + ((size_t)group.me * ELEMENTS + j) * SOURCE_STRIDE * size, size);
    }
}

static void assert_exchanged(enum exchange exchange, struct group group, size_t size)
{
    unsigned char wanted[MOST_PES * ELEMENTS * DEST_STRIDE * 16] = {0};
    expect(exchange, group, size, wanted);
    assert_memory_equal(area, wanted, sizeof wanted);
    memset(area, 0, sizeof wanted);
}

static int exchange_on_team(enum exchange exchange, const struct member *member)
{
    routine_fn *found = routine("shmem%s_%s%s", member->type, exchange_names[exchange], member->bits);
    if (exchange == BROADCAST)
        return ((__typeof__(shmem_broadcastmem) *)found)(backwards, area, other_area, ELEMENTS, pes - 1);
    if (exchange == ALLTOALLS)
        return ((__typeof__(shmem_alltoallsmem) *)found)(backwards, area, other_area, DEST_STRIDE, SOURCE_STRIDE,
                                                         ELEMENTS);
    size_t count = exchange == COLLECT ? (size_t)backwards_pe(me) : ELEMENTS;
    return ((__typeof__(shmem_collectmem) *)found)(backwards, area, other_area, count);
}

static void teams_exchange_every_type(void **state)
{
    (void)state;
    clear_areas();
    fill(other_area, AREA, me);
    for (size_t i = 0; i < ALL_MEMBERS; i = i + 1 == TYPED_MEMBERS ? SIZED_MEMBERS : i + 1)
        for (enum exchange exchange = 0; exchange < EXCHANGE_COUNT; exchange++) {
            assert_int_equal(shmem_sync(backwards), 0);
            assert_int_equal(exchange_on_team(exchange, &members[i]), 0);
            assert_exchanged(exchange, (struct group){pes - 1, -1, pes, backwards_pe(me), true}, members[i].size);
        }
}

static void exchange_on_set(enum exchange exchange, struct group set, int bits)
{
    routine_fn *found = routine("shmem_%s%d", exchange_names[exchange], bits);
    int log = set.stride / 2;
    if (exchange == BROADCAST)
        ((__typeof__(shmem_broadcast64) *)found)(area, other_area, ELEMENTS, set.size - 1, set.start, log, set.size,
                                                 work);
    else if (exchange == ALLTOALLS)
        ((__typeof__(shmem_alltoalls64) *)found)(area, other_area, DEST_STRIDE, SOURCE_STRIDE, ELEMENTS, set.start, log,
                                                 set.size, work);
    else
        ((__typeof__(shmem_collect64) *)found)(area, other_area, exchange == COLLECT ? (size_t)set.me : ELEMENTS,
                                               set.start, log, set.size, work);
}

/* All PEs; the odd and the even ones at once; and all but the first, which takes no part. */
static void active_sets_exchange_among_their_members_alone(void **state)
{
    (void)state;
    const struct group sets[] = {
        {0, 1, pes, me, false}, {me % 2, 2, (pes + 1 - me % 2) / 2, me / 2, false}, {1, 1, pes - 1, me - 1, false}};
    clear_areas();
    fill(other_area, AREA, me);
    for (const struct group *set = sets; set < sets + COUNT(sets) && set->me >= 0; set++)
        for (int bits = 32; bits <= 64; bits += 32)
            for (enum exchange exchange = 0; exchange < EXCHANGE_COUNT; exchange++) {
                shmem_sync(set->start, set->stride / 2, set->size, work);
                exchange_on_set(exchange, *set, bits);
                assert_exchanged(exchange, *set, (size_t)bits / 8);
            }
    assert_int_equal(work[0], SHMEM_SYNC_VALUE);
}

static void a_barrier_on_a_pair_completes_its_puts(void **state)
{
    (void)state;
    clear_areas();
    for (int low = me - 1; low <= me; low++) {
        if (low < 0 || low + 1 >= pes)
            continue;
        int partner = low == me ? me + 1 : low;
        shmem_int_p((int *)area + me, 1, partner);
        shmem_barrier(low, 0, 2, work);
        assert_int_equal(((int *)area)[partner], 1);
    }
}

/* PE 0 gives -1, which is least or greatest as the type is signed or not. The others give 1 to 3. */
static int operand(int pe)
{
    return pe == 0 ? -1 : 1 + pe % 3;
}

#define REDUCE_and(a, b) ((a) & (b))
#define REDUCE_or(a, b) ((a) | (b))
#define REDUCE_xor(a, b) ((a) ^ (b))
#define REDUCE_max(a, b) ((a) > (b) ? (a) : (b))
#define REDUCE_min(a, b) ((a) < (b) ? (a) : (b))
#define REDUCE_sum(a, b) ((a) + (b))
#define REDUCE_prod(a, b) ((a) * (b))

/* Checks `call`, which reduces one element from `source` to `dest`, against a serial fold. */
#define CHECK_FOLD(T, op, call)                                                                                        \
    {                                                                                                                  \
        T *dest = (T *)area, *source = (T *)other_area, wanted = (T)operand(0);                                        \
        for (int pe = 1; pe < pes; pe++)                                                                               \
            wanted = (T)REDUCE##op(wanted, (T)operand(pe));                                                            \
        *source = (T)operand(me);                                                                                      \
        shmem_sync_all();                                                                                              \
        call;                                                                                                          \
        assert_true(*dest == wanted);                                                                                  \
    }
#define CHECK_REDUCE(type, T, op) CHECK_FOLD(T, op, shmem##type##op##_reduce(backwards, dest, source, 1))
#define CHECK_GENERIC(T, op) CHECK_FOLD(T, op, shmem##op##_reduce(SHMEM_TEAM_WORLD, dest, source, 1))
#define CHECK_TO_ALL(type, T, op)                                                                                      \
    CHECK_FOLD(T, op, shmem##type##op##_to_all(dest, source, 1, 0, 0, pes, dest + 8, work))

static void reductions_match_a_serial_fold(void **state)
{
    (void)state;
    clear_areas();
    FARSPAN_SHMEM_RMA(CHECK_REDUCE, _min)
    CHECK_GENERIC(unsigned short, _max)
    CHECK_GENERIC(long double, _sum)
    CHECK_GENERIC(float _Complex, _prod)
    CHECK_GENERIC(int8_t, _and)
    CHECK_GENERIC(unsigned, _xor)
    CHECK_GENERIC(size_t, _or)
    CHECK_TO_ALL(_short, short, _and)
    CHECK_TO_ALL(_int, int, _or)
    CHECK_TO_ALL(_longlong, long long, _xor)
    CHECK_TO_ALL(_float, float, _max)
    CHECK_TO_ALL(_long, long, _min)
    CHECK_TO_ALL(_complexd, double _Complex, _sum)
    CHECK_TO_ALL(_double, double, _prod)
}

static void reductions_and_scans_work_in_place(void **state)
{
    (void)state;
    double _Complex *values = (double _Complex *)area;
    const size_t count = AREA / sizeof *values;
    const int covered[] = {pes, me + 1, me};
    for (int form = 0; form < 6; form++) {
        double _Complex *dest = form < 3 ? values : (double _Complex *)other_area;
        for (size_t i = 0; i < count; i++)
            values[i] = (double)i + me * I;
        shmem_barrier_all();
        if (form % 3 == 0)
            assert_int_equal(shmem_sum_reduce(SHMEM_TEAM_WORLD, dest, values, count), 0);
        else if (form % 3 == 1)
            assert_int_equal(shmem_sum_inscan(SHMEM_TEAM_WORLD, dest, values, count), 0);
        else
            assert_int_equal(shmem_sum_exscan(SHMEM_TEAM_WORLD, dest, values, count), 0);
        double n = covered[form % 3];
        for (size_t i = 0; i < count; i++)
            assert_true(dest[i] == n * (double)i + n * (n - 1) / 2 * I);
    }
}

/* These go straight from buffer to buffer on a node, unless the PEs' addresses differ, as they do with a `skew`. */
static void exchange_long_pieces(size_t skew)
{
    enum { LONG = 5003 };
    size_t all = (size_t)pes * LONG;
    int *source = shmem_malloc(all * sizeof *source), *block = shmem_calloc(all + MOST_PES, sizeof *block);
    int *dest = block + (size_t)me * skew, last = pes - 1;
    for (size_t i = 0; i < all; i++)
        source[i] = (int)i * MOST_PES + me;
    shmem_broadcast32(dest, source, LONG, last, 0, 0, pes, work);
    for (int i = 0; i <= LONG; i++)
        assert_int_equal(dest[i], me == last || i == LONG ? 0 : i * MOST_PES + last);
    shmem_broadcast(backwards, dest, source, LONG, last);
    for (int i = 0; i < LONG; i++)
        assert_int_equal(dest[i], i * MOST_PES);
    shmem_fcollect(backwards, dest, source, LONG);
    for (int i = 0; i < (int)all; i++)
        assert_int_equal(dest[i], i % LONG * MOST_PES + backwards_pe(i / LONG));
    shmem_alltoall(SHMEM_TEAM_WORLD, dest, source, LONG);
    for (int i = 0; i < (int)all; i++)
        assert_int_equal(dest[i], (me * LONG + i % LONG) * MOST_PES + i / LONG);
    shmem_sum_reduce(backwards, dest, source, all);
    for (int i = 0; i <= (int)all; i++)
        assert_int_equal(dest[i], i == (int)all ? 0 : i * MOST_PES * pes + pes * last / 2);
    shmem_free(block);
    shmem_free(source);
}

static void long_collectives_give_the_same_by_either_way(void **state)
{
    (void)state;
    exchange_long_pieces(0);
    exchange_long_pieces(1);
}

static void a_broadcast_works_in_place_and_from_a_constant(void **state)
{
    (void)state;
    static const int constant[] = {8, 9};
    int *values = (int *)area;
    values[0] = me;
    shmem_barrier_all();
    shmem_broadcast(SHMEM_TEAM_WORLD, values, values, 1, pes - 1);
    shmem_broadcast(SHMEM_TEAM_WORLD, values + 1, constant, 2, 0);
    assert_memory_equal(values, ((int[]){pes - 1, 8, 9}), 3 * sizeof *values);
}

static void empty_collectives_ignore_their_addresses(void **state)
{
    (void)state;
    assert_int_equal(shmem_broadcastmem(backwards, NULL, NULL, 0, 0), 0);
    assert_int_equal(shmem_collectmem(backwards, NULL, NULL, 0), 0);
    assert_int_equal(shmem_fcollectmem(backwards, NULL, NULL, 0), 0);
    assert_int_equal(shmem_alltoallsmem(backwards, NULL, NULL, 2, 2, 0), 0);
    assert_int_equal(shmem_int_sum_reduce(backwards, NULL, NULL, 0), 0);
    assert_int_equal(shmem_int_sum_exscan(backwards, NULL, NULL, 0), 0);
}

int run_collectives(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_exchange_every_type),
        cmocka_unit_test(active_sets_exchange_among_their_members_alone),
        cmocka_unit_test(a_barrier_on_a_pair_completes_its_puts),
        cmocka_unit_test(reductions_match_a_serial_fold),
        cmocka_unit_test(reductions_and_scans_work_in_place),
        cmocka_unit_test(long_collectives_give_the_same_by_either_way),
        cmocka_unit_test(a_broadcast_works_in_place_and_from_a_constant),
        cmocka_unit_test(empty_collectives_ignore_their_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
