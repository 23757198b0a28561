/* Gather and scatter. Each round takes a batch of every rank's indices, groups it by owner, and sends each owner its
 * offsets in one piece, followed by values in one direction or the other. The owner needs no atomics. */
#include "array/copy.h"
#include "array/entry.h"
#include "array/kernels.h"

#include <farspan/algorithm.h>
#include <farspan/collective.h>

#include <inttypes.h>
#include <stdlib.h>

/* An owner may get every rank's whole batch, so batches shrink as the team grows, down to a useful length. */
#define ROUND_BYTES (8 * FSP_MIB)
#define MIN_BATCH_BYTES (64 * FSP_KIB)
#define MAX_BATCH_BYTES FSP_MIB

enum { CHUNK = 512, GRAIN = 8 * CHUNK };

struct traffic {
    const char *call;
    farspan_executor *executor;
    const farspan_array *table;            /* What the indices point into. */
    const farspan_array *indices, *data;   /* Aligned with each other. */
    const farspan_operator *op;            /* NULL for a gather. */
    bool adding, to_all;                   /* `to_all`: a scatter into every copy of a replicated table. */
    size_t batch, first, count;            /* This round has `count` positions from `first` on. */
    int *owners;                           /* These two are by place in the batch. */
    uint64_t *places;                      /* The offset at the owner; once grouped, the place in `offsets`. */
    uint64_t *offsets, *asked;             /* Grouped by owner; and what this rank is asked for, by sender. */
    char *values, *answers;                /* Those of `offsets` and of `asked`. */
    size_t *out, *in, *out_lens, *in_lens; /* For each rank: the requests to it and from it, and their bytes. */
};

static void read_indices(const farspan_array *indices, size_t position, size_t count, uint64_t *flat)
{
    for (size_t done = 0, some; done < count; done += some) {
        some = count - done;
        const char *elements = fsp_array_at(indices, position + done, &some);
        fsp_kernels_of(indices)->to_index(flat + done, elements, some);
    }
}

static farspan_status check_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    const struct traffic *job = context;
    for (size_t count; begin < end; begin += count) {
        uint64_t flat[CHUNK], size = job->table->size;
        size_t i = 0, index[FSP_DIMS];
        count = fsp_min(end - begin, CHUNK);
        read_indices(job->indices, begin, count, flat);
        while (i < count && flat[i] < size)
            i++;
        if (i == count)
            continue;
        bool negative = job->indices->spec.type <= FARSPAN_I64 && flat[i] > INT64_MAX;
        fsp_array_flat_at(job->indices, begin + i, index);
        return farspan_fail(FARSPAN_ERR_RANGE,
                            "%s: the index %s%" PRIu64 ", at %s, is outside an array of %zu elements", job->call,
                            negative ? "-" : "", negative ? -flat[i] : flat[i],
                            fsp_tuple_phrase(job->indices->ndims, index).text, job->table->size);
    }
    return FARSPAN_OK;
}

static farspan_status locate_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    const struct traffic *job = context;
    const farspan_array table = *job->table; /* A copy, which the stores below cannot alias. */
    uint64_t *places = job->places;
    int *owners = job->owners;
    read_indices(job->indices, job->first + begin, end - begin, places + begin);
    for (size_t i = begin; i < end; i++) {
        size_t index[FSP_DIMS], offset;
        fsp_array_unflatten(&table, places[i], index);
        owners[i] = fsp_array_locate(&table, index, &offset);
        places[i] = offset;
    }
    return FARSPAN_OK;
}

/* A counting sort, which keeps each owner's requests in order. */
static void group_by_owner(const struct traffic *job)
{
    size_t ranks = (size_t)job->table->ranks, count = job->count, *restrict next = job->out_lens;
    memset(job->out, 0, ranks * sizeof *job->out);
    for (size_t i = 0; i < count; i++)
        job->out[job->owners[i]]++;
    for (size_t rank = 0, start = 0; rank < ranks; start += job->out[rank++])
        next[rank] = start;
    for (size_t i = 0; i < count; i++) {
        size_t place = next[job->owners[i]]++;
        job->offsets[place] = job->places[i];
        job->places[i] = place;
    }
}

/* Copies the batch's elements of `data` to their places in `values` for a scatter, and from there for a gather. */
static farspan_status permute_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    const struct traffic *job = context;
    size_t size = job->data->element;
    char *values = job->values;
    bool scattering = job->op;
    for (size_t count; begin < end; begin += count) {
        count = end - begin;
        char *elements = fsp_array_at(job->data, job->first + begin, &count);
        const uint64_t *places = job->places + begin;
        for (size_t i = 0, some = count; i < some; i++) {
            char *mine = elements + i * size, *grouped = values + places[i] * size;
            fsp_copy_element(scattering ? grouped : mine, scattering ? mine : grouped, size);
        }
    }
    return FARSPAN_OK;
}

static farspan_status answer_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    const struct traffic *job = context;
    const char *cells = job->table->store.mine;
    const uint64_t *asked = job->asked;
    char *answers = job->answers;
    size_t size = job->table->element;
    for (size_t i = begin; i < end; i++)
        fsp_copy_element(answers + i * size, cells + asked[i] * size, size);
    return FARSPAN_OK;
}

/* On one thread, since offsets may repeat and their order decides the rounding. */
static void apply(const struct traffic *job, size_t count)
{
    char *cells = job->table->store.mine;
    const farspan_operator *op = job->op;
    if (job->adding)
        fsp_kernels_of(job->table)->add_at(cells, job->asked, job->answers, count);
    else
        for (size_t i = 0; i < count; i++)
            op->combine(op->context, cells + job->asked[i] * op->size, job->answers + i * op->size, 1);
}

/* Moves an item of `size` bytes for each request: to its owner, or `back` from there. */
static farspan_status exchange(const struct traffic *job, void *here, void *there, size_t size, bool back)
{
    farspan_team *team = job->table->team;
    for (int rank = 0; rank < job->table->ranks; rank++) {
        job->out_lens[rank] = job->out[rank] * size;
        job->in_lens[rank] = job->in[rank] * size;
    }
    if (job->to_all)
        return farspan_allgatherv(team, here, job->count * size, there, job->in_lens, NULL);
    if (back)
        return farspan_alltoallv(team, there, job->in_lens, NULL, here, job->out_lens, NULL);
    return farspan_alltoallv(team, here, job->out_lens, NULL, there, job->in_lens, NULL);
}

static farspan_status run_round(struct traffic *job)
{
    farspan_team *team = job->table->team;
    size_t size = job->table->element, asked = 0;
    fsp_work_for(job->executor, job->count, GRAIN, locate_range, job);
    group_by_owner(job);
    farspan_status status = job->to_all ? farspan_allgather(team, &job->count, job->in, sizeof(size_t))
                                        : farspan_alltoall(team, job->out, job->in, sizeof(size_t));
    if (status == FARSPAN_OK)
        status = exchange(job, job->offsets, job->asked, sizeof *job->offsets, false);
    if (status != FARSPAN_OK)
        return status;
    for (int rank = 0; rank < job->table->ranks; rank++)
        asked += job->in[rank];
    if (job->op)
        fsp_work_for(job->executor, job->count, GRAIN, permute_range, job);
    else
        fsp_work_for(job->executor, asked, GRAIN, answer_range, job);
    status = exchange(job, job->values, job->answers, size, !job->op);
    if (status == FARSPAN_OK && job->op)
        apply(job, asked);
    else if (status == FARSPAN_OK)
        fsp_work_for(job->executor, job->count, GRAIN, permute_range, job);
    return status;
}

/* `most` is the largest number of indices on any rank. */
static farspan_status allocate_buffers(struct traffic *job, size_t most)
{
    size_t ranks = (size_t)job->table->ranks, size = job->table->element;
    size_t bytes = fsp_min(fsp_max(ROUND_BYTES / ranks, MIN_BATCH_BYTES), MAX_BATCH_BYTES);
    job->batch = fsp_min(fsp_divide_up(bytes, sizeof(uint64_t) + size), most);
    farspan_status status = FARSPAN_OK;
    job->owners = fsp_work_allocate(job->call, job->batch, sizeof *job->owners, &status);
    job->offsets = fsp_work_allocate(job->call, (2 + ranks) * job->batch, sizeof *job->offsets, &status);
    job->values = fsp_work_allocate(job->call, (1 + ranks) * job->batch, size, &status);
    job->out = fsp_work_allocate(job->call, 4 * ranks, sizeof *job->out, &status);
    if (status == FARSPAN_OK) {
        job->places = job->offsets + job->batch;
        job->asked = job->places + job->batch;
        job->answers = job->values + job->batch * size;
        job->in = job->out + ranks;
        job->out_lens = job->in + ranks;
        job->in_lens = job->out_lens + ranks;
    }
    return status;
}

static farspan_status run_rounds(struct traffic *job)
{
    farspan_team *team = job->table->team;
    size_t origin, mine = job->indices->local.count;
    size_t most = fsp_array_geometry(job->indices, 0, &origin).count; /* In every layout, no part is above the first. */
    farspan_status status = allocate_buffers(job, most);
    if (status == FARSPAN_OK)
        status = fsp_work_for(job->executor, mine, fsp_work_grain(mine, job->indices->element), check_range, job);
    status = farspan_agree(team, status);
    for (job->first = 0; job->first < most && status == FARSPAN_OK; job->first += job->batch) {
        job->count = fsp_min(job->batch, mine - fsp_min(mine, job->first));
        status = run_round(job);
    }
    free(job->owners);
    free(job->offsets);
    free(job->values);
    free(job->out);
    return status == FARSPAN_OK ? farspan_barrier(team) : status;
}

static bool check_indices(struct fsp_entry *entry, const farspan_array *indices)
{
    return fsp_entry_operand(entry, "index array", indices, indices, 0) &&
           fsp_entry_require(entry, fsp_kernels_of(indices)->to_index, "the index array holds %s, not integers",
                             fsp_type_phrase(indices).text);
}

/* Points `*array` at a copy in blocks, which `*copy` gets. */
static farspan_status detach(const struct traffic *job, const farspan_array **array, farspan_array **copy)
{
    farspan_status status = fsp_array_clone(job->call, job->executor, *array, NULL, copy);
    if (status == FARSPAN_OK)
        *array = *copy;
    return status;
}

farspan_status farspan_array_gather(farspan_executor *executor, farspan_array *dest, const farspan_array *src,
                                    const farspan_array *indices)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, dest))
        return entry.status;
    fsp_entry_operand(&entry, "source", src, dest, FSP_SAME_TYPE);
    fsp_entry_operand(&entry, "index array", indices, dest, FSP_SAME_SHAPE);
    check_indices(&entry, indices);
    struct traffic job = {.call = __func__, .executor = executor, .table = src, .indices = indices, .data = dest};
    farspan_array *own_src = NULL, *own_indices = NULL;
    farspan_status status = fsp_entry_agree(&entry);
    if (status == FARSPAN_OK && src == dest) /* Later rounds must not read what earlier ones wrote. */
        status = detach(&job, &job.table, &own_src);
    if (status == FARSPAN_OK)
        status = fsp_array_align(__func__, executor, &job.indices, dest, &own_indices);
    if (status == FARSPAN_OK)
        status = run_rounds(&job);
    return fsp_array_free(own_src, fsp_array_free(own_indices, status));
}

static farspan_status scatter(const char *call, farspan_executor *executor, farspan_array *dest,
                              const farspan_array *indices, const farspan_array *values, farspan_op op)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, call, dest))
        return entry.status;
    farspan_operator combiner;
    check_indices(&entry, indices);
    fsp_entry_operand(&entry, "value array", values, indices, FSP_SAME_SHAPE);
    fsp_entry_operand(&entry, "value array", values, dest, FSP_SAME_TYPE);
    fsp_entry_operator(&entry, dest, op, &combiner);
    struct traffic job = {.call = call,
                          .executor = executor,
                          .table = dest,
                          .indices = indices,
                          .data = values,
                          .op = &combiner,
                          .adding = op == FARSPAN_SUM,
                          .to_all = dest->spec.layout.replicated};
    farspan_array *own_indices = NULL, *own_values = NULL;
    farspan_status status = fsp_entry_agree(&entry);
    /* Each request must be made by one rank only, and from elements that no earlier round has changed. */
    if (status == FARSPAN_OK && (values == dest || values->spec.layout.replicated))
        status = detach(&job, &job.data, &own_values);
    if (status == FARSPAN_OK && (indices == dest || !fsp_array_aligned(indices, job.data)) &&
        (status = fsp_array_clone(call, executor, indices, job.data, &own_indices)) == FARSPAN_OK)
        job.indices = own_indices;
    if (status == FARSPAN_OK)
        status = run_rounds(&job);
    return fsp_array_free(own_values, fsp_array_free(own_indices, status));
}

farspan_status farspan_array_scatter_add(farspan_executor *executor, farspan_array *dest, const farspan_array *indices,
                                         const farspan_array *values)
{
    return scatter(__func__, executor, dest, indices, values, FARSPAN_SUM);
}

farspan_status farspan_array_scatter(farspan_executor *executor, farspan_array *dest, const farspan_array *indices,
                                     const farspan_array *values, farspan_op op)
{
    return scatter(__func__, executor, dest, indices, values, op);
}
