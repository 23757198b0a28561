/* Algorithms that turn an array into one value. */
#include "array/copy.h"
#include "array/fold.h"
#include "array/gpu/gpu.h"
#include "array/linear.h"

#include <farspan/algorithm.h>
#include <farspan/collective.h>

#include <stdlib.h>

/* A reduction whose order does not matter, and so can take each rank's elements where they are. */
struct tally {
    const farspan_array *array, *other; /* `other` is `array`, or one to be read in step with it. */
    struct fsp_fold fold;
    void (*add)(const struct tally *tally, size_t position, const void *elements, const void *others, size_t count,
                void *value);
    const void *detail; /* For `add`. */
};

static void tally_range(void *context, size_t begin, size_t end, void *value)
{
    const struct tally *tally = context;
    size_t first = fsp_array_counted(tally->array).begin;
    for (size_t count; begin < end; begin += count) {
        count = end - begin;
        const char *elements = fsp_array_at(tally->array, first + begin, &count);
        const char *others = fsp_array_at(tally->other, first + begin, &count);
        tally->add(tally, first + begin, elements, others, count, value);
    }
}

static farspan_status share_total(farspan_team *team, const farspan_operator *op, void *total, void *result)
{
    farspan_status status = farspan_allreduce_with(team, total, total, 1, op);
    if (status == FARSPAN_OK)
        memcpy(result, total, op->size);
    return status;
}

static farspan_status run_tally(struct fsp_entry *entry, farspan_executor *executor, struct tally *tally, void *result)
{
    const farspan_array *array = tally->array;
    farspan_array *temporary = NULL;
    fsp_entry_require(entry, result, "the result is NULL");
    struct fsp_partials partials =
        fsp_partials_create(entry->call, &tally->fold, fsp_array_counted(array).count, array->element, &entry->status);
    farspan_status status = fsp_entry_agree(entry);
    if (status == FARSPAN_OK)
        status = fsp_array_align(entry->call, executor, &tally->other, array, &temporary);
    if (status == FARSPAN_OK)
        status = share_total(array->team, &tally->fold.op,
                             fsp_partials_compute(&partials, executor, tally_range, tally), result);
    free(partials.values);
    return fsp_array_free(temporary, status);
}

static void add_elements(const struct tally *tally, size_t position, const void *elements, const void *others,
                         size_t count, void *value)
{
    (void)position, (void)others;
    fsp_fold_run(&tally->fold, value, elements, count);
}

farspan_status farspan_array_reduce(farspan_executor *executor, const farspan_array *array, farspan_op op, void *result)
{
    if (fsp_array_computes_on_gpu(array))
        return fsp_gpu_array_reduce(__func__, executor, array, op, result);
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, array))
        return entry.status;
    struct tally tally = {.array = array, .other = array, .add = add_elements};
    fsp_fold_standard(&entry, array, op, &tally.fold);
    return run_tally(&entry, executor, &tally, result);
}

farspan_status farspan_array_reduce_with(farspan_executor *executor, const farspan_array *array,
                                         const farspan_operator *op, const void *identity, void *result)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, array))
        return entry.status;
    struct fsp_fold fold;
    fsp_fold_custom(&entry, array, op, identity, &fold);
    fsp_entry_require(&entry, result, "the result is NULL");
    struct fsp_line line = fsp_line_open(__func__, array, fsp_line_range(array, array->rank), &entry.status);
    struct fsp_partials partials =
        fsp_partials_create(__func__, &fold, line.range.count, array->element, &entry.status);
    farspan_status status = fsp_entry_agree(&entry);
    if (status == FARSPAN_OK)
        status = farspan_agree(array->team, fsp_line_read(&line, status));
    if (status == FARSPAN_OK)
        status = share_total(array->team, op, fsp_partials_fold(&partials, executor, line.data), result);
    free(partials.values);
    fsp_line_close(&line);
    return status;
}

static void add_products(const struct tally *tally, size_t position, const void *elements, const void *others,
                         size_t count, void *value)
{
    (void)position;
    fsp_kernels_of(tally->array)->dot(elements, others, count, value);
}

farspan_status farspan_array_dot(farspan_executor *executor, const farspan_array *a, const farspan_array *b,
                                 void *result)
{
    if (fsp_array_computes_on_gpu(a))
        return fsp_gpu_array_dot(__func__, executor, a, b, result);
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, a))
        return entry.status;
    struct tally tally = {.array = a, .other = b, .add = add_products};
    if (fsp_entry_operand(&entry, "second array", b, a, FSP_SAME_SHAPE | FSP_SAME_TYPE) && a->spec.layout.replicated) {
        tally.array = b; /* Replicating `b` to match would take a whole copy on every rank. */
        tally.other = a;
    }
    fsp_fold_standard(&entry, a, FARSPAN_SUM, &tally.fold);
    return run_tally(&entry, executor, &tally, result);
}

/* The best element so far. With none, `flat` is SIZE_MAX. */
struct candidate {
    union fsp_value value;
    size_t flat;
};

struct contest {
    const farspan_array *array;
    bool greatest;
};

static void keep_better(void *context, void *values, const void *next, size_t count)
{
    const struct contest *contest = context;
    size_t size = contest->array->element;
    for (size_t i = 0; i < count; i++) {
        struct candidate *kept = (struct candidate *)values + i;
        const struct candidate *rival = (const struct candidate *)next + i;
        const struct candidate *first = rival->flat < kept->flat ? rival : kept, *second = first == kept ? rival : kept;
        union fsp_value pair[2];
        memcpy(pair, &first->value, size);
        memcpy((char *)pair + size, &second->value, size);
        bool later = second->flat != SIZE_MAX && fsp_kernels_of(contest->array)->extreme(pair, 2, contest->greatest);
        memmove(kept, later ? second : first, sizeof *kept);
    }
}

static void add_candidate(const struct tally *tally, size_t position, const void *elements, const void *others,
                          size_t count, void *value)
{
    (void)others;
    const farspan_array *array = tally->array;
    struct contest *contest = tally->fold.op.context;
    size_t index[FSP_DIMS], place = fsp_kernels_of(array)->extreme(elements, count, contest->greatest);
    struct candidate best = {.flat = fsp_array_flat_at(array, position + place, index)};
    memcpy(&best.value, (const char *)elements + place * array->element, array->element);
    keep_better(contest, value, &best, 1);
}

static farspan_status find_extreme(const char *call, farspan_executor *executor, const farspan_array *array,
                                   bool greatest, void *value, size_t *index)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, call, array))
        return entry.status;
    fsp_entry_require(&entry, fsp_kernels_of(array)->extreme, "it needs integers or reals, not %s",
                      fsp_type_phrase(array).text);
    fsp_entry_require(&entry, array->size > 0, "the array is empty");
    struct candidate none = {.flat = SIZE_MAX}, best;
    struct contest contest = {array, greatest};
    struct tally tally = {.array = array,
                          .other = array,
                          .fold = {.op = {sizeof best, keep_better, &contest}, .identity = &none},
                          .add = add_candidate};
    farspan_status status = run_tally(&entry, executor, &tally, &best);
    if (status == FARSPAN_OK && value)
        memcpy(value, &best.value, array->element);
    if (status == FARSPAN_OK && index)
        fsp_array_unflatten(array, best.flat, index);
    return status;
}

farspan_status farspan_array_min(farspan_executor *executor, const farspan_array *array, void *value, size_t *index)
{
    return find_extreme(__func__, executor, array, false, value, index);
}

farspan_status farspan_array_max(farspan_executor *executor, const farspan_array *array, void *value, size_t *index)
{
    return find_extreme(__func__, executor, array, true, value, index);
}

struct counter {
    farspan_count_fn *qualify;
    void *context;
};

static void add_count(const struct tally *tally, size_t position, const void *elements, const void *others,
                      size_t count, void *value)
{
    (void)position, (void)others;
    const struct counter *counter = tally->detail;
    *(uint64_t *)value += counter->qualify(counter->context, elements, count);
}

static farspan_status run_count(struct fsp_entry *entry, farspan_executor *executor, const farspan_array *array,
                                struct counter counter, size_t *count)
{
    uint64_t total = 0;
    struct tally tally = {
        .array = array, .other = array, .fold.identity = &total, .add = add_count, .detail = &counter};
    farspan_operator_of(FARSPAN_U64, FARSPAN_SUM, &tally.fold.op);
    farspan_status status = run_tally(entry, executor, &tally, count ? &total : NULL);
    if (status == FARSPAN_OK)
        *count = total;
    return status;
}

farspan_status farspan_array_count_if(farspan_executor *executor, const farspan_array *array, farspan_count_fn *qualify,
                                      void *context, size_t *count)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, array))
        return entry.status;
    fsp_entry_require(&entry, qualify, "the callback is NULL");
    return run_count(&entry, executor, array, (struct counter){qualify, context}, count);
}

struct comparison {
    const farspan_array *array;
    farspan_cmp cmp;
    const void *value;
};

static size_t count_compared(void *context, const void *elements, size_t count)
{
    static const unsigned wanted[] = {[FARSPAN_CMP_EQ] = FSP_EQUAL,   [FARSPAN_CMP_NE] = FSP_EQUAL,
                                      [FARSPAN_CMP_GT] = FSP_GREATER, [FARSPAN_CMP_GE] = FSP_GREATER | FSP_EQUAL,
                                      [FARSPAN_CMP_LT] = FSP_LESS,    [FARSPAN_CMP_LE] = FSP_LESS | FSP_EQUAL};
    const struct comparison *job = context;
    const struct fsp_kernels *kernels = fsp_kernels_of(job->array);
    size_t found = 0, size = job->array->element;
    if (kernels->count)
        found = kernels->count(elements, count, job->value, wanted[job->cmp]);
    else
        for (size_t i = 0; i < count; i++)
            found += memcmp((const char *)elements + i * size, job->value, size) == 0;
    return job->cmp == FARSPAN_CMP_NE ? count - found : found;
}

farspan_status farspan_array_count(farspan_executor *executor, const farspan_array *array, farspan_cmp cmp,
                                   const void *value, size_t *count)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, array))
        return entry.status;
    fsp_entry_require(&entry, value, "the value is NULL");
    fsp_entry_require(&entry, (unsigned)cmp <= FARSPAN_CMP_LE, "%d is no comparison", (int)cmp);
    fsp_entry_require(&entry, cmp == FARSPAN_CMP_EQ || cmp == FARSPAN_CMP_NE || fsp_kernels_of(array)->extreme,
                      "an order needs integers or reals, not %s", fsp_type_phrase(array).text);
    fsp_entry_term(&entry, "comparison", (uint64_t)cmp);
    struct comparison job = {array, cmp, value};
    return run_count(&entry, executor, array, (struct counter){count_compared, &job}, count);
}
