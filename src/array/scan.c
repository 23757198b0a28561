/* A scan reads its source twice: to total each range and so each rank, and then to scan each range from what precedes
 * it. The ranges are those of a reduction, so the bits do not depend on the executor. */
#include "array/fold.h"
#include "array/gpu/gpu.h"
#include "array/linear.h"

#include <farspan/algorithm.h>
#include <farspan/collective.h>

#include <stdlib.h>

struct scanning {
    struct fsp_fold fold;
    fsp_scan_fn *kernel; /* Or NULL, to call the operator for each element. */
    bool exclusive;
    struct fsp_partials partials;
    char *out;
    const char *in;
};

static farspan_status scan_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    const struct scanning *job = context;
    const farspan_operator *op = &job->fold.op;
    char *carry = fsp_partial(&job->partials, begin / job->partials.grain), *out = job->out + begin * op->size;
    const char *in = job->in + begin * op->size;
    size_t count = end - begin;
    if (job->kernel) {
        job->kernel(out, in, count, carry, job->exclusive);
        return FARSPAN_OK;
    }
    if (job->exclusive) { /* An inclusive scan of the elements moved up by one, behind the carry. */
        memmove(out + op->size, in, --count * op->size);
        memcpy(out, carry, op->size);
        in = out += op->size;
    }
    for (size_t i = 0; i < count; i++) {
        op->combine(op->context, carry, in + i * op->size, 1);
        fsp_copy_element(out + i * op->size, carry, op->size);
    }
    return FARSPAN_OK;
}

/* Collective. */
static farspan_status scan_line(farspan_team *team, farspan_executor *executor, struct scanning *job)
{
    const struct fsp_partials *partials = &job->partials;
    const farspan_operator *op = &job->fold.op;
    void *total = fsp_partials_fold(partials, executor, job->in);
    void *carry = memcpy(fsp_partial(partials, partials->ranges + 1), job->fold.identity, op->size);
    farspan_status status = farspan_exclusive_scan_with(team, total, carry, 1, op);
    if (status != FARSPAN_OK)
        return status;
    for (size_t range = 0; range < partials->ranges; range++) { /* Each range's total becomes what precedes it. */
        memcpy(total, fsp_partial(partials, range), op->size);
        memcpy(fsp_partial(partials, range), carry, op->size);
        op->combine(op->context, carry, total, 1);
    }
    return fsp_work_for(executor, partials->count, partials->grain, scan_range, job);
}

static farspan_status scan(struct fsp_entry *entry, farspan_executor *executor, farspan_array *dest,
                           const farspan_array *src, struct scanning *job)
{
    struct fsp_line in = {0}, out = {0};
    if (fsp_entry_operand(entry, "source", src, dest, FSP_SAME_SHAPE | FSP_SAME_TYPE)) {
        struct fsp_range range = fsp_line_range(dest, dest->rank);
        out = fsp_line_open(entry->call, dest, range, &entry->status);
        in = src == dest ? out : fsp_line_open(entry->call, src, range, &entry->status);
        job->partials = fsp_partials_create(entry->call, &job->fold, range.count, dest->element, &entry->status);
        job->in = in.data;
        job->out = out.data;
    }
    farspan_status status = fsp_entry_agree(entry);
    if (status == FARSPAN_OK)
        status = farspan_agree(dest->team, fsp_line_read(&in, status));
    if (status == FARSPAN_OK)
        status = farspan_agree(dest->team, fsp_line_write(&out, scan_line(dest->team, executor, job)));
    free(job->partials.values);
    if (src != dest)
        fsp_line_close(&in);
    fsp_line_close(&out);
    return status;
}

static farspan_status scan_standard(const char *call, farspan_executor *executor, farspan_array *dest,
                                    const farspan_array *src, farspan_op op, bool exclusive)
{
    if (fsp_array_computes_on_gpu(dest))
        return fsp_gpu_array_scan(call, executor, dest, src, op, exclusive);
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, call, dest))
        return entry.status;
    struct scanning job = {.exclusive = exclusive};
    if (fsp_fold_standard(&entry, dest, op, &job.fold) && op <= FARSPAN_MAX)
        job.kernel = fsp_kernels_of(dest)->scan[op];
    return scan(&entry, executor, dest, src, &job);
}

static farspan_status scan_custom(const char *call, farspan_executor *executor, farspan_array *dest,
                                  const farspan_array *src, const farspan_operator *op, const void *identity,
                                  bool exclusive)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, call, dest))
        return entry.status;
    struct scanning job = {.exclusive = exclusive};
    fsp_fold_custom(&entry, dest, op, identity, &job.fold);
    return scan(&entry, executor, dest, src, &job);
}

farspan_status farspan_array_scan(farspan_executor *executor, farspan_array *dest, const farspan_array *src,
                                  farspan_op op)
{
    return scan_standard(__func__, executor, dest, src, op, false);
}

farspan_status farspan_array_exclusive_scan(farspan_executor *executor, farspan_array *dest, const farspan_array *src,
                                            farspan_op op)
{
    return scan_standard(__func__, executor, dest, src, op, true);
}

farspan_status farspan_array_scan_with(farspan_executor *executor, farspan_array *dest, const farspan_array *src,
                                       const farspan_operator *op, const void *identity)
{
    return scan_custom(__func__, executor, dest, src, op, identity, false);
}

farspan_status farspan_array_exclusive_scan_with(farspan_executor *executor, farspan_array *dest,
                                                 const farspan_array *src, const farspan_operator *op,
                                                 const void *identity)
{
    return scan_custom(__func__, executor, dest, src, op, identity, true);
}
