/* The sorts, against qsort() with ties broken by index. Keys must keep their bits, those of NaNs and zeros too. */
#include "trial.h"

#include <float.h>

enum pattern { RANDOM_BITS, ALL_EQUAL, SORTED, REVERSED, FEW_VALUES, SKEWED, ONE_OUTLIER, SPECIAL, CLUSTERS, PATTERNS };

struct row {
    long double key; /* Negated for a descending order. */
    size_t index;
};

static int by_key_then_index(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = (a->key > b->key) - (a->key < b->key);
    if (order == 0 && a->key != b->key)
        order = !!isnan(a->key) - !!isnan(b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static double draw_key(struct trial *trial, enum pattern pattern, size_t i, size_t size, bool real)
{
    static const double special[] = {0.0, -0.0, -1, 1, NAN, -NAN, INFINITY, -INFINITY, 1e-310, -1e-40};
    switch (pattern) {
    case SORTED:
        return (double)i - 100;
    case REVERSED:
        return (double)(size - i);
    case FEW_VALUES:
        return (double)below(trial, 3) - 1;
    case SKEWED: {
        size_t shift = 2 + below(trial, 62);
        return (double)(draw(trial) >> shift);
    }
    case ONE_OUTLIER:
        return i == size / 2 ? 4e18 : (double)below(trial, size);
    case SPECIAL:
        return special[below(trial, real ? sizeof special / sizeof *special : 4)];
    case CLUSTERS: {
        double centre = (double)(below(trial, 300) << 40);
        return centre + (double)below(trial, 50);
    }
    default:
        return 7;
    }
}

static void permute(const struct sample *sample, const struct row *rows)
{
    char *old = malloc(sample->size * sample->element + 1);
    memcpy(old, sample->data, sample->size * sample->element);
    for (size_t i = 0; i < sample->size; i++)
        memcpy(element(sample, i), old + rows[i].index * sample->element, sample->element);
    free(old);
}

static void check_sort(struct trial *trial, farspan_array_spec spec, enum pattern pattern)
{
    static const size_t value_sizes[] = {0, 0, 0, 1, 2, 4, 8, 13};
    size_t value_size = value_sizes[below(trial, 8)];
    farspan_order order = below(trial, 3) ? FARSPAN_ASCENDING : FARSPAN_DESCENDING;
    struct sample *keys = draw_sample(trial, spec);
    struct sample *values = value_size ? draw_sample(trial, with_type(spec, FARSPAN_U8, value_size)) : NULL;
    struct row *rows = calloc(keys->size + 1, sizeof *rows);
    for (size_t i = 0; i < keys->size; i++) {
        if (pattern != RANDOM_BITS)
            set_number(keys, i, draw_key(trial, pattern, i, keys->size, spec.type >= FARSPAN_F32));
        if (spec.type ==
            FARSPAN_LONG_DOUBLE) /* To bits that a double lacks, and to none that arithmetic cannot give. */
            *(long double *)element(keys, i) *= 1 + (long double)below(trial, 3) * LDBL_EPSILON;
        rows[i] = (struct row){order == FARSPAN_ASCENDING ? number(keys, i) : -number(keys, i), i};
    }
    store(trial, keys);
    qsort(rows, keys->size, sizeof *rows, by_key_then_index);
    if (values) {
        assert_ok(farspan_array_sort_by_key(trial->executor, keys->array, values->array, order));
        permute(values, rows);
        verify(trial, values);
    } else {
        assert_ok(farspan_array_sort(trial->executor, keys->array, order));
    }
    permute(keys, rows);
    verify(trial, keys);
    free(rows);
}

void sorts_are_stable_for_any_keys(struct trial *trial)
{
    farspan_array_spec spec = draw_shape(trial, (farspan_type)below(trial, FARSPAN_LONG_DOUBLE + 1));
    check_sort(trial, spec, (enum pattern)below(trial, PATTERNS));
}

/* Each pattern in turn, with more rows on a rank than are sorted in the cache. */
void long_sorts_are_stable_for_hard_keys(struct trial *trial)
{
    static const farspan_type types[] = {FARSPAN_F64, FARSPAN_F64, FARSPAN_F32, FARSPAN_I64, FARSPAN_U32};
    enum pattern pattern = (enum pattern)((trial->seed >> 32) % PATTERNS);
    size_t size = trial->ranks == 1 ? 150000 : trial->ranks == 2 ? 70000 : 9000;
    farspan_type type = types[below(trial, pattern == SPECIAL ? 3 : 5)];
    check_sort(trial, (farspan_array_spec){.type = type, .ndims = 1, .shape = {size}}, pattern);
}
