#include "suite.h"

/* A member moves ELEMENTS elements in a SLOT of its own, so that one barrier serves them all. */
enum { SLOT = 512, ELEMENTS = 3 };

typedef void contiguous_fn(void *, const void *, size_t, int);
typedef void ctx_contiguous_fn(shmem_ctx_t, void *, const void *, size_t, int);

static void move(const char *way, const char *suffix, bool with_ctx, size_t i, void *dest, const void *source)
{
    routine_fn *found =
        routine("shmem%s%s_%s%s%s", with_ctx ? "_ctx" : "", members[i].type, way, members[i].bits, suffix);
    if (with_ctx)
        ((ctx_contiguous_fn *)found)(backwards_ctx, dest, source, ELEMENTS, backwards_pe(next));
    else
        ((contiguous_fn *)found)(dest, source, ELEMENTS, next);
}

static void assert_slots_came_from(int pe, const unsigned char *slots)
{
    for (size_t i = 0; i < ALL_MEMBERS; i++)
        for (size_t at = 0; at < SLOT; at++)
            assert_int_equal(slots[i * SLOT + at], at < ELEMENTS * members[i].size ? pattern(pe, i * SLOT + at) : 0);
}

static void puts_and_gets_move_exactly_their_elements(void **state)
{
    (void)state;
    for (int form = 0; form < 4; form++) {
        const char *suffix = form & 1 ? "_nbi" : "";
        unsigned char local[AREA] = {0};
        clear_areas();
        fill(other_area, AREA, me);
        shmem_barrier_all();
        for (size_t i = 0; i < ALL_MEMBERS; i++) {
            move("put", suffix, form & 2, i, area + i * SLOT, other_area + i * SLOT);
            move("get", suffix, form & 2, i, local + i * SLOT, other_area + i * SLOT);
        }
        if (form & 1)
            shmem_ctx_quiet(form & 2 ? backwards_ctx : SHMEM_CTX_DEFAULT);
        assert_slots_came_from(next, local);
        shmem_ctx_quiet(backwards_ctx);
        shmem_barrier_all();
        assert_slots_came_from(previous, area);
    }
}

typedef void signal_fn(void *, const void *, size_t, uint64_t *, uint64_t, int, int);
typedef void ctx_signal_fn(shmem_ctx_t, void *, const void *, size_t, uint64_t *, uint64_t, int, int);

static void a_signal_follows_its_data(void **state)
{
    (void)state;
    uint64_t *signal = (uint64_t *)other_area;
    unsigned char local[AREA];
    fill(local, AREA, me);
    for (int form = 0; form < 4; form++) {
        clear_areas();
        for (size_t i = 0; i < ALL_MEMBERS; i++) {
            routine_fn *found = routine("shmem%s%s_put%s_signal%s", form & 2 ? "_ctx" : "", members[i].type,
                                        members[i].bits, form & 1 ? "_nbi" : "");
            if (form & 2)
                ((ctx_signal_fn *)found)(backwards_ctx, area + i * SLOT, local + i * SLOT, ELEMENTS, signal, 2,
                                         SHMEM_SIGNAL_ADD, backwards_pe(next));
            else
                ((signal_fn *)found)(area + i * SLOT, local + i * SLOT, ELEMENTS, signal, 2, SHMEM_SIGNAL_ADD, next);
        }
        assert_int_equal(shmem_signal_wait_until(signal, SHMEM_CMP_GT, 2 * ALL_MEMBERS - 1), 2 * ALL_MEMBERS);
        assert_slots_came_from(previous, area);
    }
}

static void signals_are_set_and_added_with_no_data(void **state)
{
    (void)state;
    uint64_t *signals = (uint64_t *)area;
    clear_areas();
    signals[0] = signals[1] = signals[2] = signals[3] = signals[4] = 100;
    shmem_barrier_all();
    shmem_signal_set(&signals[0], 1, next);
    shmem_signal_add(&signals[1], 2, next);
    shmem_signal_set(backwards_ctx, &signals[2], (uint64_t)me, backwards_pe(next));
    shmem_signal_add(backwards_ctx, &signals[3], (uint64_t)me, backwards_pe(next));
    shmem_putmem_signal(NULL, NULL, 0, &signals[4], 5, SHMEM_SIGNAL_SET, next);
    shmem_ctx_quiet(backwards_ctx);
    shmem_barrier_all();
    const int wanted[] = {1, 102, previous, 100 + previous, 5};
    for (size_t i = 0; i < COUNT(wanted); i++)
        assert_int_equal(shmem_signal_fetch(&signals[i]), wanted[i]);
}

enum { DEST_STRIDE = 5, SOURCE_STRIDE = 3, BLOCKS = 4 };

typedef void strided_fn(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int);
typedef void ctx_strided_fn(shmem_ctx_t, void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int);
typedef void blocks_fn(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, size_t, int);
typedef void ctx_blocks_fn(shmem_ctx_t, void *, const void *, ptrdiff_t, ptrdiff_t, size_t, size_t, int);

static void move_strided(const char *way, size_t block, bool with_ctx, size_t i, void *dest, const void *source)
{
    routine_fn *found = routine("shmem%s%s_i%s%s%s", with_ctx ? "_ctx" : "", members[i].type, block > 1 ? "b" : "", way,
                                members[i].bits);
    int pe = with_ctx ? backwards_pe(next) : next;
    if (block > 1 && with_ctx)
        ((ctx_blocks_fn *)found)(backwards_ctx, dest, source, DEST_STRIDE, SOURCE_STRIDE, block, BLOCKS, pe);
    else if (block > 1)
        ((blocks_fn *)found)(dest, source, DEST_STRIDE, SOURCE_STRIDE, block, BLOCKS, pe);
    else if (with_ctx)
        ((ctx_strided_fn *)found)(backwards_ctx, dest, source, DEST_STRIDE, SOURCE_STRIDE, BLOCKS, pe);
    else
        ((strided_fn *)found)(dest, source, DEST_STRIDE, SOURCE_STRIDE, BLOCKS, pe);
}

static void assert_blocks_came_from(int pe, size_t block, const unsigned char *slots)
{
    for (size_t i = 0; i < SIZED_MEMBERS; i++)
        for (size_t at = 0; at < SLOT; at++) {
            size_t size = members[i].size, index = at / size / DEST_STRIDE, within = at % (size * DEST_STRIDE);
            bool moved = index < BLOCKS && within < block * size;
            assert_int_equal(slots[i * SLOT + at],
                             moved ? pattern(pe, i * SLOT + index * SOURCE_STRIDE * size + within) : 0);
        }
}

static void strided_transfers_leave_the_gaps_alone(void **state)
{
    (void)state;
    for (int form = 0; form < 4; form++) {
        size_t block = form & 1 ? 2 : 1;
        unsigned char local[AREA] = {0};
        clear_areas();
        fill(other_area, AREA, me);
        shmem_barrier_all();
        for (size_t i = 0; i < SIZED_MEMBERS; i++) {
            move_strided("put", block, form & 2, i, area + i * SLOT, other_area + i * SLOT);
            move_strided("get", block, form & 2, i, local + i * SLOT, other_area + i * SLOT);
        }
        assert_blocks_came_from(next, block, local);
        shmem_ctx_quiet(backwards_ctx);
        shmem_barrier_all();
        assert_blocks_came_from(previous, block, area);
    }
}

static void single_elements_keep_their_value(void **state)
{
    (void)state;
    clear_areas();
    unsigned char *slot = area;
#define CHECK(type, T, unused)                                                                                         \
    shmem##type##_p((T *)slot, (T)(-3 - me), next);                                                                    \
    shmem_ctx##type##_p(backwards_ctx, (T *)slot + 1, (T)7.5, backwards_pe(next));                                     \
    shmem_quiet();                                                                                                     \
    shmem_ctx_quiet(backwards_ctx);                                                                                    \
    assert_true(shmem_ctx##type##_g(backwards_ctx, (T *)slot, backwards_pe(next)) == (T)(-3 - me) &&                   \
                shmem##type##_g((T *)slot + 1, next) == (T)7.5);                                                       \
    slot += 64;
    FARSPAN_SHMEM_RMA(CHECK, )
    shmem_barrier_all();
    assert_int_equal(*(int *)area, -3 - previous);
}

static void generic_transfers_select_by_type_and_context(void **state)
{
    (void)state;
    clear_areas();
    short *shorts = (short *)area, got[4] = {0};
    uint64_t *signal = (uint64_t *)other_area;
    shmem_p(shorts, 1, next);
    shmem_put(backwards_ctx, shorts + 1, (short[]){2, 3}, 2, backwards_pe(next));
    shmem_iput(shorts + 3, ((short[]){4, 0, 5}), 1, 2, 2, next);
    shmem_ibput(shorts + 5, ((short[]){6, 7}), 2, 2, 2, 1, next);
    shmem_put_nbi(shorts + 7, shorts + 100, 1, next);
    shmem_ctx_quiet(backwards_ctx);
    shmem_fence();
    shmem_put_signal(shorts + 8, (short[]){9}, 1, signal, 1, SHMEM_SIGNAL_SET, next);
    shmem_wait_until(signal, SHMEM_CMP_EQ, 1);
    assert_memory_equal(shorts, ((short[]){1, 2, 3, 4, 5, 6, 7, 0, 9, 0}), 10 * sizeof *shorts);
    shmem_barrier_all();
    const short *constant = shorts;
    assert_int_equal(shmem_g(constant + 1, next) + shmem_g(backwards_ctx, constant + 2, 0), 5);
    shmem_iget(got, constant + 6, 1, -2, 4, next);
    assert_memory_equal(got, ((short[]){7, 5, 3, 1}), sizeof got);
}

static void empty_transfers_ignore_their_addresses(void **state)
{
    (void)state;
    clear_areas();
    shmem_putmem(NULL, NULL, 0, next);
    shmem_long_get_nbi(NULL, NULL, 0, next);
    shmem_long_iput(NULL, NULL, 1, 1, 0, next);
    shmem_long_ibget(NULL, NULL, 1, 1, 0, 5, next);
    shmem_pe_quiet(NULL, 0);
    shmem_putmem(area, "x", 0, next);
    shmem_barrier_all();
    assert_int_equal(*area, 0);
}

static void constants_can_be_read(void **state)
{
    (void)state;
    static const int table[] = {3, 1, 4, 1, 5};
    int got[3];
    assert_int_equal(shmem_int_g(&table[2], next), 4);
    shmem_int_iget(got, table, 1, 2, 3, next);
    assert_memory_equal(got, ((int[]){3, 4, 5}), sizeof got);
    assert_true(shmem_addr_accessible(table, next));
}

/* The flag travels by way of a third PE, so only completion, and not order, makes the data visible. */
static void quiet_for_one_pe_completes_its_puts(void **state)
{
    (void)state;
    long *data = (long *)area, *flag = (long *)other_area;
    shmem_ctx_t ctx;
    assert_int_equal(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    clear_areas();
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &(shmem_ctx_session_config_t){50},
                            SHMEM_CTX_SESSION_TOTAL_OPS);
    for (long round = 1; round <= 50; round++) {
        if (round % 2) {
            shmem_long_p(data, round, next);
            shmem_pe_quiet(&next, 1);
        } else {
            shmem_ctx_long_p(ctx, data, round, next);
            shmem_ctx_pe_quiet(ctx, &next, 1);
        }
        shmem_long_atomic_set(flag, round, previous);
        shmem_long_wait_until(flag, SHMEM_CMP_GE, round);
        assert_true(shmem_long_g(data, (next + 1) % pes) >= round);
    }
    shmem_ctx_session_stop(ctx);
    shmem_ctx_destroy(ctx);
}

int run_transfers(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(puts_and_gets_move_exactly_their_elements),
        cmocka_unit_test(a_signal_follows_its_data),
        cmocka_unit_test(signals_are_set_and_added_with_no_data),
        cmocka_unit_test(strided_transfers_leave_the_gaps_alone),
        cmocka_unit_test(single_elements_keep_their_value),
        cmocka_unit_test(generic_transfers_select_by_type_and_context),
        cmocka_unit_test(empty_transfers_ignore_their_addresses),
        cmocka_unit_test(constants_can_be_read),
        cmocka_unit_test(quiet_for_one_pe_completes_its_puts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
