/* Each rank sorts its rows. The ranks then find exactly where the result's ranges cut each one's rows, exchange the
 * pieces, and merge them. Equal keys are cut in the order of ranks, so the sort is stable, and every rank receives just
 * as many rows as it had, whatever the keys. */
#include "array/entry.h"
#include "array/gpu/gpu.h"
#include "array/linear.h"
#include "array/sort/merge.h"
#include "array/sort/radix.h"
#include "array/sort/wide.h"

#include <farspan/algorithm.h>
#include <farspan/collective.h>

#include <stdlib.h>

/* Above this many pieces, sorting them again is faster than merging. */
enum { MAX_MERGED = 4 };

struct sorting {
    struct fsp_row_format format;
    farspan_executor *executor;
    const farspan_array *keys;
    size_t ranks, count;
    struct fsp_rows rows, spare;
    struct fsp_radix_desk *desks;
    int digit_bits;    /* Of a code, settled by one round of the search. */
    uint64_t *codes;   /* By rank: the code of the first row that it will hold. */
    uint64_t *tallies; /* For collectives: room for a number for each rank and digit but 0. */
    size_t *out, *in;  /* By rank: the rows that go to it and come from it. */
    size_t *out_lens, *in_lens;
};

/* The local rows, which are sorted, whose code is below `code`, or with `or_equal` not above it. */
static size_t rows_below(const struct sorting *job, uint64_t code, bool or_equal)
{
    size_t low = 0, high = job->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t found = fsp_row_code(&job->format, job->rows, middle);
        if (found < code || (or_equal && found == code))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static farspan_status sum_tallies(const struct sorting *job, size_t count)
{
    return farspan_allreduce(job->keys->team, job->tallies, job->tallies, count, FARSPAN_U64, FARSPAN_SUM);
}

/* A rank's code is the greatest with no more rows below it than precede the rank's range. Finds it a digit at a time.
 */
static farspan_status find_codes(const struct sorting *job)
{
    size_t digits = ((size_t)1 << job->digit_bits) - 1; /* 0 needs no trying. */
    memset(job->codes, 0, job->ranks * sizeof *job->codes);
    for (int shift = 8 * (int)job->format.key_size - job->digit_bits; shift >= 0; shift -= job->digit_bits) {
        for (size_t rank = 1; rank < job->ranks; rank++)
            for (uint64_t digit = 1; digit <= digits; digit++)
                job->tallies[(rank - 1) * digits + digit - 1] =
                    rows_below(job, job->codes[rank] | digit << shift, false);
        farspan_status status = sum_tallies(job, (job->ranks - 1) * digits);
        if (status != FARSPAN_OK)
            return status;
        for (size_t rank = 1; rank < job->ranks; rank++) {
            size_t preceding = fsp_line_range(job->keys, (int)rank).begin;
            uint64_t digit = 0;
            while (digit < digits && job->tallies[(rank - 1) * digits + digit] <= preceding)
                digit++;
            job->codes[rank] |= digit << shift;
        }
    }
    return FARSPAN_OK;
}

/* Sets `out` and `in`. Of the rows that have a rank's code, enough to fill the ranges before it go there. */
static farspan_status find_cuts(const struct sorting *job)
{
    farspan_team *team = job->keys->team;
    uint64_t *below = job->tallies, *equal = below + job->ranks, *equal_before = equal + job->ranks;
    for (size_t rank = 0; rank < job->ranks; rank++) {
        below[rank] = job->out[rank] = rows_below(job, job->codes[rank], false);
        equal[rank] = rows_below(job, job->codes[rank], true) - below[rank];
        equal_before[rank] = 0;
    }
    farspan_status status = sum_tallies(job, job->ranks);
    if (status == FARSPAN_OK)
        status = farspan_exclusive_scan(team, equal, equal_before, job->ranks, FARSPAN_U64, FARSPAN_SUM);
    if (status != FARSPAN_OK)
        return status;
    for (size_t rank = job->ranks, end = job->count; rank-- > 0;) {
        size_t lacking = fsp_line_range(job->keys, (int)rank).begin - below[rank];
        size_t cut = job->out[rank] + fsp_min(equal[rank], lacking - fsp_min(lacking, equal_before[rank]));
        job->out[rank] = end - cut;
        end = cut;
    }
    return farspan_alltoall(team, job->out, job->in, sizeof(size_t));
}

static farspan_status exchange(const struct sorting *job, const char *from, char *to, size_t size)
{
    for (size_t rank = 0; rank < job->ranks; rank++) {
        job->out_lens[rank] = job->out[rank] * size;
        job->in_lens[rank] = job->in[rank] * size;
    }
    return farspan_alltoallv(job->keys->team, from, job->out_lens, NULL, to, job->in_lens, NULL);
}

/* From the pieces in `spare` to `rows`. */
static void merge_pieces(const struct sorting *job)
{
    const struct fsp_row_format *format = &job->format;
    size_t pieces = 0, *lengths = job->in;
    for (size_t rank = 0; rank < job->ranks; rank++)
        if (job->in[rank] > 0)
            lengths[pieces++] = job->in[rank];
    if (pieces > MAX_MERGED) {
        fsp_radix_sort(format, job->executor, job->desks, job->spare, job->rows, job->count, true);
        return;
    }
    for (struct fsp_rows src = job->spare, dest = job->rows; pieces > 1 || src.keys != job->rows.keys;) {
        size_t start = 0;
        for (size_t piece = 0; piece < pieces; piece += 2) {
            size_t middle = lengths[piece], count = middle + (piece + 1 < pieces ? lengths[piece + 1] : 0);
            fsp_merge(format, job->executor, fsp_rows_from(format, dest, start), fsp_rows_from(format, src, start),
                      middle, count);
            lengths[piece / 2] = count;
            start += count;
        }
        pieces = fsp_divide_up(pieces, 2);
        struct fsp_rows merged = dest;
        dest = src;
        src = merged;
    }
}

/* Collective. */
static farspan_status sort_rows(const struct sorting *job)
{
    fsp_radix_sort(&job->format, job->executor, job->desks, job->rows, job->spare, job->count, false);
    if (job->ranks == 1)
        return FARSPAN_OK;
    farspan_status status = find_codes(job);
    if (status == FARSPAN_OK)
        status = find_cuts(job);
    if (status == FARSPAN_OK)
        status = exchange(job, job->rows.keys, job->spare.keys, job->format.key_size);
    if (status == FARSPAN_OK && job->format.value_size)
        status = exchange(job, job->rows.values, job->spare.values, job->format.value_size);
    if (status == FARSPAN_OK)
        merge_pieces(job);
    return status;
}

/* Collective. The job's own keys are codes, and each of its values is a long double and what goes with that. */
static farspan_status sort_wide_rows(const struct sorting *job, struct fsp_rows lines, bool descending)
{
    size_t key = sizeof(long double), record = job->format.value_size, value = record - key;
    char *records = job->rows.values;
    for (size_t i = 0; i < job->count; i++) {
        memcpy(records + i * record, lines.keys + i * key, key);
        memcpy(records + i * record + key, lines.values + i * value, value);
    }
    farspan_status status = FARSPAN_OK;
    for (int word = 0; word < 2 && status == FARSPAN_OK; word++) {
        for (size_t i = 0; i < job->count; i++)
            ((uint64_t *)job->rows.keys)[i] = fsp_wide_code(records + i * record, descending, word == 1);
        status = sort_rows(job);
    }
    for (size_t i = 0; i < job->count && status == FARSPAN_OK; i++) {
        memcpy(lines.keys + i * key, records + i * record, key);
        memcpy(lines.values + i * value, records + i * record + key, value);
    }
    return status;
}

static void allocate_buffers(const char *call, struct sorting *job, farspan_status *status)
{
    size_t ranks = job->ranks;
    job->digit_bits = ranks <= 64 ? 4 : 2; /* Fewer rounds, while searching costs less than a collective. */
    job->spare.keys = job->spare.values = fsp_work_allocate(call, job->count, job->format.key_size, status);
    if (job->format.value_size)
        job->spare.values = fsp_work_allocate(call, job->count, job->format.value_size, status);
    job->desks = fsp_radix_desks(call, job->executor, status);
    job->codes = fsp_work_allocate(call, ranks << job->digit_bits, sizeof *job->codes, status);
    job->out = fsp_work_allocate(call, 4 * ranks, sizeof *job->out, status);
    if (*status == FARSPAN_OK) {
        job->tallies = job->codes + ranks;
        job->in = job->out + ranks;
        job->out_lens = job->in + ranks;
        job->in_lens = job->out_lens + ranks;
    }
}

static void free_buffers(struct sorting *job)
{
    if (job->format.value_size)
        free(job->spare.values);
    free(job->spare.keys);
    free(job->desks);
    free(job->codes);
    free(job->out);
}

/* `values` may be NULL. */
static farspan_status sort(struct fsp_entry *entry, farspan_executor *executor, const farspan_array *keys,
                           const farspan_array *values, farspan_order order)
{
    struct fsp_range range = fsp_line_range(keys, keys->rank);
    struct sorting job = {.executor = executor, .keys = keys, .ranks = (size_t)keys->ranks, .count = range.count};
    fsp_entry_term(entry, "order", (uint64_t)order);
    fsp_entry_require(entry, (unsigned)order <= FARSPAN_DESCENDING, "%d is no order", (int)order);
    size_t value_size = values ? values->element : 0;
    bool descending = order == FARSPAN_DESCENDING;
    bool wide = FSP_SORTS_LONG_DOUBLES && !keys->spec.record_size && keys->spec.type == FARSPAN_LONG_DOUBLE;
    if (wide)
        job.format = (struct fsp_row_format){FSP_KEY_INT64, sizeof(uint64_t), keys->element + value_size, 0};
    fsp_entry_require(entry, wide || fsp_row_format_of(keys, value_size, descending, &job.format),
                      "keys are integers or reals, not %s", fsp_type_phrase(keys).text);
    struct fsp_line key_line = fsp_line_open(entry->call, keys, range, &entry->status), value_line = {0};
    if (values)
        value_line = fsp_line_open(entry->call, values, range, &entry->status);
    struct fsp_rows lines = job.rows = (struct fsp_rows){key_line.data, values ? value_line.data : key_line.data};
    if (wide) {
        job.rows.keys = fsp_work_allocate(entry->call, job.count, job.format.key_size, &entry->status);
        job.rows.values = fsp_work_allocate(entry->call, job.count, job.format.value_size, &entry->status);
    }
    allocate_buffers(entry->call, &job, &entry->status);
    farspan_status status = fsp_entry_agree(entry);
    if (status == FARSPAN_OK)
        status = farspan_agree(keys->team, fsp_line_read(&value_line, fsp_line_read(&key_line, status)));
    if (status == FARSPAN_OK) {
        status = wide ? sort_wide_rows(&job, lines, descending) : sort_rows(&job);
        status = farspan_agree(keys->team, fsp_line_write(&value_line, fsp_line_write(&key_line, status)));
    }
    if (wide) {
        free(job.rows.keys);
        free(job.rows.values);
    }
    free_buffers(&job);
    fsp_line_close(&value_line);
    fsp_line_close(&key_line);
    return status;
}

farspan_status farspan_array_sort(farspan_executor *executor, farspan_array *array, farspan_order order)
{
    if (fsp_array_computes_on_gpu(array))
        return fsp_gpu_array_sort(__func__, executor, array, order);
    struct fsp_entry entry;
    return fsp_entry_open(&entry, __func__, array) ? sort(&entry, executor, array, NULL, order) : entry.status;
}

farspan_status farspan_array_sort_by_key(farspan_executor *executor, farspan_array *keys, farspan_array *values,
                                         farspan_order order)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, keys))
        return entry.status;
    fsp_entry_operand(&entry, "value array", values, keys, FSP_SAME_SHAPE);
    fsp_entry_require(&entry, values != keys, "the keys and the values are the same array");
    return sort(&entry, executor, keys, values, order);
}
