/* Each algorithm but the sorts, against a serial loop. Reals hold small whole numbers, so that no order rounds. */
#include "trial.h"

static farspan_status add_flat_index(void *spec, const farspan_run *run)
{
    const farspan_array_spec *shape = spec;
    if (flatten(shape->ndims, shape->shape, run->index) != run->flat ||
        run->index[shape->ndims - 1] + (run->count - 1) * run->step >= shape->shape[shape->ndims - 1])
        return farspan_fail(FARSPAN_ERR_VERIFY, "a run is not where it says");
    for (size_t i = 0; i < run->count; i++)
        ((uint64_t *)run->data)[i] += run->flat + i * run->step;
    return FARSPAN_OK;
}

static farspan_status multiply_add(void *context, void *out, const void *const *in, size_t count, int worker)
{
    (void)context, (void)worker;
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)out)[i] = ((const uint64_t *)in[0])[i] * 3 + ((const uint8_t *)in[1])[i];
    return FARSPAN_OK;
}

void element_wise_algorithms_visit_each_element_once(struct trial *trial)
{
    farspan_array_spec spec = draw_shape(trial, FARSPAN_U64);
    struct sample *a = draw_sample(trial, spec), *b = draw_sample(trial, spec);
    struct sample *bytes = draw_sample(trial, with_type(spec, FARSPAN_U8, 0));
    assert_ok(farspan_array_for_each(trial->executor, a->array, add_flat_index, &spec));
    assert_ok(farspan_array_transform(trial->executor, a->array, (farspan_array *[]){a->array, bytes->array}, 2,
                                      multiply_add, NULL));
    assert_ok(farspan_array_combine(trial->executor, a->array, b->array, FARSPAN_XOR));
    assert_ok(farspan_array_combine(trial->executor, a->array, a->array, FARSPAN_SUM));
    uint64_t *x = a->data, *y = b->data;
    for (size_t i = 0; i < a->size; i++)
        x[i] = 2 * (((x[i] + i) * 3 + ((uint8_t *)bytes->data)[i]) ^ y[i]);
    verify(trial, a);
    verify(trial, b);

    struct sample *records = draw_sample(trial, with_type(spec, FARSPAN_U8, 7));
    size_t count;
    assert_ok(farspan_array_fill(trial->executor, records->array, "record"));
    for (size_t i = 0; i < records->size; i++)
        memcpy(element(records, i), "record", 7);
    verify(trial, records);
    assert_ok(farspan_array_count(trial->executor, records->array, FARSPAN_CMP_EQ, "record", &count));
    assert_int_equal(count, records->size);
    assert_ok(farspan_array_count(trial->executor, records->array, FARSPAN_CMP_EQ, "recorD", &count));
    assert_int_equal(count, 0);
}

/* Checks a reduction and both scans of `src`: by `op`, or by `code` if that is not negative. */
static void check_folds(struct trial *trial, struct sample *src, const farspan_operator *op, const void *identity,
                        int code)
{
    struct sample *inclusive = draw_sample(trial, src->spec);
    struct sample *exclusive = below(trial, 2) ? src : draw_sample(trial, src->spec);
    long double _Complex total, result, next;
    farspan_executor *executor = trial->executor;
    store(trial, src);
    if (code >= 0) {
        assert_ok(farspan_array_reduce(executor, src->array, (farspan_op)code, &result));
        assert_ok(farspan_array_scan(executor, inclusive->array, src->array, (farspan_op)code));
        assert_ok(farspan_array_exclusive_scan(executor, exclusive->array, src->array, (farspan_op)code));
    } else {
        assert_ok(farspan_array_reduce_with(executor, src->array, op, identity, &result));
        assert_ok(farspan_array_scan_with(executor, inclusive->array, src->array, op, identity));
        assert_ok(farspan_array_exclusive_scan_with(executor, exclusive->array, src->array, op, identity));
    }
    memcpy(&total, identity, op->size);
    for (size_t i = 0; i < src->size; i++) {
        memcpy(&next, element(src, i), op->size);
        memcpy(element(exclusive, i), &total, op->size);
        op->combine(op->context, &total, &next, 1);
        memcpy(element(inclusive, i), &total, op->size);
    }
    verify(trial, inclusive);
    verify(trial, exclusive);
    long double got = code < 0 ? 0 : number(&(struct sample){.spec = src->spec, .data = &result}, 0);
    long double wanted = code < 0 ? 0 : number(&(struct sample){.spec = src->spec, .data = &total}, 0);
    if (code < 0)
        assert_memory_equal(&result, &total, op->size);
    assert_true(got == wanted || (isnan(got) && isnan(wanted)));
}

/* Sets the spare element after the last to the identity of `op`. */
static const void *identity_of(const struct sample *sample, farspan_op op)
{
    unsigned char *bytes = element(sample, sample->size);
    farspan_type type = sample->spec.type;
    bool extreme = op == FARSPAN_MIN || op == FARSPAN_MAX;
    if (extreme && type >= FARSPAN_F32)
        set_number(sample, sample->size, NAN);
    else if (op == FARSPAN_MIN || op == FARSPAN_AND)
        set_number(sample, sample->size, -1);
    else
        set_number(sample, sample->size, op == FARSPAN_PRODUCT || op == FARSPAN_LOGICAL_AND);
    if (extreme && type <= FARSPAN_I64)
        bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0 : sample->element - 1] ^= 0x80;
    return bytes;
}

static void check_dot(struct trial *trial, farspan_array_spec spec)
{
    struct sample *a = draw_sample(trial, spec), *b = draw_sample(trial, spec);
    double sum = 0;
    for (size_t i = 0; i < a->size; i++) {
        double x = (double)below(trial, 7) - 3, y = (double)below(trial, 7) - 3;
        set_number(a, i, x);
        set_number(b, i, y);
        sum += x * y;
    }
    store(trial, a);
    store(trial, b);
    assert_ok(farspan_array_dot(trial->executor, a->array, b->array, element(a, a->size)));
    set_number(b, b->size, sum);
    assert_true(number(a, a->size) == number(b, b->size));
}

void reductions_and_scans_match_a_serial_fold(struct trial *trial)
{
    farspan_type type;
    farspan_op code;
    farspan_operator op;
    do {
        type = (farspan_type)below(trial, FARSPAN_COMPLEX_LONG_DOUBLE + 1);
        code = (farspan_op)below(trial, below(trial, 3) ? FARSPAN_MAX + 1 : FARSPAN_LOGICAL_XOR + 1);
    } while (farspan_operator_of(type, code, &op) != FARSPAN_OK);
    struct sample *src = draw_sample(trial, draw_shape(trial, type));
    for (size_t i = 0; i < src->size && type >= FARSPAN_F32; i++) {
        double value = (double)below(trial, 41) - 20;
        if (code == FARSPAN_PRODUCT)
            value = i < 40 && value > 0 ? 2 : type <= FARSPAN_LONG_DOUBLE && value < 0 ? -1 : 1;
        set_number(src, i, code >= FARSPAN_MIN && below(trial, 3) == 0 ? NAN : value);
    }
    for (size_t i = 0; i < src->size && type < FARSPAN_F32 && code == FARSPAN_PRODUCT; i++)
        set_number(src, i, (double)(2 * below(trial, 1000) + 1)); /* Even factors would soon make it 0. */
    check_folds(trial, src, &op, identity_of(src, code), (int)code);
    check_dot(trial, src->spec);
}

/* Composes the maps x -> x * [0] + [1], which do not commute. */
static void compose(void *context, void *values, const void *next, size_t count)
{
    (void)context;
    uint32_t *f = values;
    for (const uint32_t *g = next; count-- > 0; f += 3, g += 3) {
        f[0] *= g[0];
        f[1] = f[1] * g[0] + g[1];
        f[2] += g[2];
    }
}

void a_users_operator_is_applied_in_order(struct trial *trial)
{
    const uint32_t identity[3] = {1, 0, 0};
    struct sample *src = draw_sample(trial, with_type(draw_shape(trial, FARSPAN_U8), FARSPAN_U8, sizeof identity));
    for (size_t i = 0; i < src->size; i++)
        *(uint32_t *)element(src, i) |= 1;
    check_folds(trial, src, &(farspan_operator){sizeof identity, compose, NULL}, identity, -1);
}

void rounding_does_not_depend_on_the_executor(struct trial *trial)
{
    struct sample *src = draw_sample(trial, draw_shape(trial, FARSPAN_F64)), *dest = make_sample(trial, src->spec);
    double sums[2], first;
    for (size_t i = 0; i < src->size; i++)
        set_number(src, i, (double)(int64_t)draw(trial) / 3);
    store(trial, src);
    assert_ok(farspan_array_reduce(NULL, src->array, FARSPAN_SUM, &sums[0]));
    assert_ok(farspan_array_reduce(trial->executor, src->array, FARSPAN_SUM, &sums[1]));
    first = sums[0];
    assert_ok(farspan_broadcast(trial->team, &first, sizeof first, 0));
    assert_true(sums[0] == first && sums[1] == first);
    assert_ok(farspan_array_scan(NULL, dest->array, src->array, FARSPAN_SUM));
    assert_ok(farspan_array_get_patch(dest->array, (size_t[DIMS]){0}, dest->spec.shape, dest->data, NULL));
    assert_ok(farspan_array_scan(trial->executor, dest->array, src->array, FARSPAN_SUM));
    verify(trial, dest);
}

static void check_extreme(const struct trial *trial, const struct sample *sample, bool greatest)
{
    size_t best = 0, index[DIMS];
    for (size_t i = 1; i < sample->size; i++) {
        long double x = number(sample, i), y = number(sample, best);
        if (!isnan(x) && (isnan(y) || (greatest ? x > y : x < y)))
            best = i;
    }
    void *value = element(sample, sample->size);
    farspan_status status =
        (greatest ? farspan_array_max : farspan_array_min)(trial->executor, sample->array, value, index);
    if (sample->size == 0) {
        assert_fails(status, FARSPAN_ERR_ARG, "the array is empty");
        return;
    }
    assert_ok(status);
    assert_int_equal(flatten(sample->spec.ndims, sample->spec.shape, index), best);
    assert_memory_equal(value, element(sample, best), sample->element);
}

static size_t count_all(void *context, const void *elements, size_t count)
{
    (void)context;
    return elements ? count : 0;
}

void extremes_counts_and_histograms_match_a_serial_pass(struct trial *trial)
{
    enum { BINS = 8 };
    struct sample *sample = draw_sample(trial, draw_shape(trial, (farspan_type)below(trial, FARSPAN_LONG_DOUBLE + 1)));
    size_t nans = sample->spec.type >= FARSPAN_F32 ? below(trial, 5) : 0, expected[FARSPAN_CMP_LE + 1] = {0}, count;
    uint64_t bins[BINS] = {0}, got[BINS];
    for (size_t i = 0; i < sample->size; i++) {
        set_number(sample, i, below(trial, 4) < nans ? NAN : (double)below(trial, 41) - 10);
        long double x = number(sample, i);
        const bool holds[] = {x == 5, x != 5, x > 5, x >= 5, x < 5, x <= 5};
        for (int cmp = 0; cmp <= FARSPAN_CMP_LE; cmp++)
            expected[cmp] += holds[cmp];
        for (int bin = 0; bin < BINS; bin++)
            bins[bin] += x >= 3 * bin - 4 && (x < 3 * bin - 1 || (bin == BINS - 1 && x == 20));
    }
    store(trial, sample);
    check_extreme(trial, sample, false);
    check_extreme(trial, sample, true);
    set_number(sample, sample->size, 5);
    for (int cmp = 0; cmp <= FARSPAN_CMP_LE; cmp++) {
        assert_ok(farspan_array_count(trial->executor, sample->array, (farspan_cmp)cmp, element(sample, sample->size),
                                      &count));
        assert_int_equal(count, expected[cmp]);
    }
    assert_ok(farspan_array_count_if(trial->executor, sample->array, count_all, NULL, &count));
    assert_int_equal(count, sample->size);
    assert_ok(farspan_array_histogram(trial->executor, sample->array, -4, 20, BINS, got));
    assert_memory_equal(got, bins, sizeof bins);
}

void gather_and_scatter_follow_their_indices(struct trial *trial)
{
    static const farspan_type index_types[] = {FARSPAN_I32, FARSPAN_U32, FARSPAN_I64, FARSPAN_U64};
    farspan_array_spec spec;
    do
        spec = draw_shape(trial, FARSPAN_U64);
    while (product(spec.ndims, spec.shape) == 0);
    struct sample *table = draw_sample(trial, spec), *values = draw_sample(trial, draw_shape(trial, FARSPAN_U64));
    struct sample *indices = draw_sample(trial, with_type(values->spec, index_types[below(trial, 4)], 0));
    size_t reach = below(trial, 4) ? table->size : 1;
    uint64_t *cells = table->data, *given = values->data;
    for (size_t i = 0; i < indices->size; i++)
        set_number(indices, i, (double)below(trial, reach));
    store(trial, indices);

    assert_ok(farspan_array_scatter_add(trial->executor, table->array, indices->array, values->array));
    assert_ok(farspan_array_scatter(trial->executor, table->array, indices->array, values->array, FARSPAN_XOR));
    for (size_t i = 0; i < indices->size; i++)
        cells[(size_t)number(indices, i)] += given[i];
    for (size_t i = 0; i < indices->size; i++)
        cells[(size_t)number(indices, i)] ^= given[i];
    verify(trial, table);
    assert_ok(farspan_array_gather(trial->executor, values->array, table->array, indices->array));
    for (size_t i = 0; i < indices->size; i++)
        given[i] = cells[(size_t)number(indices, i)];
    verify(trial, values);

    /* One array in every role: a rotation by 1, composed with itself, and then used to move its own elements. */
    size_t size = table->size;
    for (size_t i = 0; i < size; i++)
        cells[i] = (i + 1) % size;
    store(trial, table);
    assert_ok(farspan_array_gather(trial->executor, table->array, table->array, table->array));
    for (size_t i = 0; i < size; i++)
        cells[i] = (i + 2) % size;
    verify(trial, table);
    assert_ok(farspan_array_scatter(trial->executor, table->array, table->array, table->array, FARSPAN_REPLACE));
    for (size_t i = 0; i < size; i++)
        cells[i] = i;
    verify(trial, table);
}
