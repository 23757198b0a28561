#include "trial.h"

/* SplitMix64. */
uint64_t draw(struct trial *trial)
{
    uint64_t x = trial->seed += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

size_t below(struct trial *trial, size_t bound)
{
    return draw(trial) % bound;
}

farspan_array_spec draw_shape(struct trial *trial, farspan_type type)
{
    static const size_t longest[DIMS] = {400, 24, 9, 6};
    farspan_array_spec spec = {.type = type, .ndims = 1 + (int)below(trial, DIMS)};
    for (int d = 0; d < spec.ndims; d++)
        spec.shape[d] = trial->large          ? 2 + below(trial, 3)
                        : below(trial, 6) > 0 ? 1 + below(trial, longest[spec.ndims - 1])
                                              : below(trial, 4);
    if (trial->large)
        spec.shape[below(trial, (size_t)spec.ndims)] *= 150000 / product(spec.ndims, spec.shape);
    return spec;
}

farspan_array_spec draw_layout(struct trial *trial, farspan_array_spec spec)
{
    farspan_layout *layout = &spec.layout;
    size_t style = below(trial, 8);
    *layout = (farspan_layout){.replicated = style == 0};
    if (style == 1)
        layout->grid[0] = trial->ranks;
    for (int d = 0; d < spec.ndims && style != 1; d++) {
        layout->distribution[d] = style <= 3 ? FARSPAN_BLOCK : (farspan_distribution)below(trial, 3);
        if (layout->distribution[d] == FARSPAN_BLOCK_CYCLIC)
            layout->block[d] = 1 + below(trial, below(trial, 4) ? 4 : 40);
        if (layout->distribution[d] == FARSPAN_BLOCK && below(trial, 3) == 0)
            layout->halo[d] = 1 + below(trial, 2);
    }
    for (int rest = style > 1 && below(trial, 3) ? trial->ranks : 1, factor = 2; rest > 1;) {
        int *ranks = &layout->grid[below(trial, (size_t)spec.ndims)];
        while (rest % factor != 0)
            factor++;
        *ranks = (*ranks ? *ranks : 1) * factor;
        rest /= factor;
    }
    return spec;
}

struct sample *make_sample(struct trial *trial, farspan_array_spec spec)
{
    struct sample *sample = trial->samples[trial->sample_count++] = calloc(1, sizeof *sample);
    assert_ok(farspan_array_create(trial->team, &spec, &sample->array));
    sample->spec = spec;
    sample->size = product(spec.ndims, spec.shape);
    sample->element = spec.record_size ? spec.record_size : farspan_type_size(spec.type);
    sample->data = calloc(sample->size + 1, sample->element);
    return sample;
}

struct sample *draw_sample(struct trial *trial, farspan_array_spec spec)
{
    struct sample *sample = make_sample(trial, draw_layout(trial, spec));
    for (size_t i = 0; i < sample->size * sample->element; i++)
        ((unsigned char *)sample->data)[i] = (unsigned char)draw(trial);
    store(trial, sample);
    return sample;
}

void end_trial(struct trial *trial)
{
    while (trial->sample_count > 0) {
        struct sample *sample = trial->samples[--trial->sample_count];
        assert_ok(farspan_array_destroy(sample->array));
        free(sample->data);
        free(sample);
    }
}

/* A long double has padding, which arithmetic need not keep. */
static bool same(const struct sample *sample, const void *a, const void *b)
{
    farspan_type type = sample->spec.type;
    if (memcmp(a, b, sample->element) == 0)
        return true;
    if (sample->spec.record_size || (type != FARSPAN_LONG_DOUBLE && type != FARSPAN_COMPLEX_LONG_DOUBLE))
        return false;
    const long double *x = a, *y = b;
    return (x[0] == y[0] || (isnan(x[0]) && isnan(y[0]))) && (type == FARSPAN_LONG_DOUBLE || x[1] == y[1]);
}

static void visit_own(const struct trial *trial, const struct sample *sample, bool storing)
{
    farspan_array_view view = farspan_array_local(sample->array);
    int ndims = sample->spec.ndims;
    for (size_t i = 0; i < view.count; i++) {
        size_t local[DIMS], index[DIMS];
        char *cell = view.data;
        unflatten(ndims, view.shape, i, local);
        for (int d = 0; d < ndims; d++)
            cell += local[d] * (size_t)view.strides[d] * sample->element;
        assert_ok(farspan_array_to_global(sample->array, trial->rank, local, index));
        size_t flat = flatten(ndims, sample->spec.shape, index);
        if (storing)
            memcpy(cell, element(sample, flat), sample->element);
        else if (!same(sample, cell, element(sample, flat)))
            fail_msg("element %zu of %zu, of type %d, differs", flat, sample->size, (int)sample->spec.type);
    }
    assert_ok(farspan_array_sync(sample->array));
}

void store(const struct trial *trial, const struct sample *sample)
{
    visit_own(trial, sample, true);
}

void verify(const struct trial *trial, const struct sample *sample)
{
    visit_own(trial, sample, false);
}

/* X(type, T, what a double passes through) */
/* clang-format off */
#define NUMBERS(X) \
    X(I8, int8_t, int64_t) \
    X(I16, int16_t, int64_t) \
    X(I32, int32_t, int64_t) \
    X(I64, int64_t, int64_t) \
    X(U8, uint8_t, int64_t) \
    X(U16, uint16_t, int64_t) \
    X(U32, uint32_t, int64_t) \
    X(U64, uint64_t, int64_t) \
    X(F32, float, double) \
    X(F64, double, double) \
    X(LONG_DOUBLE, long double, double) \
    X(COMPLEX_F32, float _Complex, double) \
    X(COMPLEX_F64, double _Complex, double) \
    X(COMPLEX_LONG_DOUBLE, long double _Complex, double)
/* clang-format on */
#define SET(type, T, Via)                                                                                              \
    case FARSPAN_##type:                                                                                               \
        ((T *)sample->data)[flat] = (T)(Via)value;                                                                     \
        break;
#define GET(type, T, Via)                                                                                              \
    case FARSPAN_##type:                                                                                               \
        return (long double)((T *)sample->data)[flat];

void set_number(const struct sample *sample, size_t flat, double value)
{
    switch (sample->spec.type) {
        NUMBERS(SET)
    default:
        abort();
    }
}

long double number(const struct sample *sample, size_t flat)
{
    switch (sample->spec.type) {
        NUMBERS(GET)
    default:
        abort();
    }
}
