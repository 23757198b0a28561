/* Reductions and scans. The GPU folds a member's elements, and the host combines one value from each member. */
#include "array/fold.h"
#include "array/gpu/shift.h"

#include <farspan/collective.h>

/* The result of a reduction or a dot product; or its initial value, for no elements and after a failure. */
static struct fsp_gpu_value total_of(struct fsp_shift *shift, struct fsp_gpu_work work)
{
    struct fsp_gpu_value *total = work.out = fsp_shift_note(shift, sizeof *total);
    if (total)
        *total = work.initial;
    fsp_shift_run(shift, &work);
    return fsp_shift_wait(shift) ? *total : work.initial;
}

/* `other` is NULL unless it is a dot product. */
static farspan_status reduce(struct fsp_shift *shift, const farspan_array *array, const farspan_array *other,
                             farspan_op op, void *result)
{
    struct fsp_fold fold;
    fsp_fold_standard(&shift->entry, array, op, &fold);
    fsp_entry_require(&shift->entry, result, "the result is NULL");
    if (!fsp_shift_begin(shift, array, other ? &other : NULL))
        return fsp_shift_close(shift, false);
    struct fsp_range counted = fsp_array_counted(array);
    const char *elements = fsp_shift_pack(shift, array, FSP_SCRATCH_FIRST);
    const char *others = !other || other == array ? elements : fsp_shift_pack(shift, other, FSP_SCRATCH_SECOND);
    size_t skipped = counted.begin * array->element;
    struct fsp_gpu_value total = total_of(shift, (struct fsp_gpu_work){
                                                     .algorithm = other ? FSP_GPU_DOT : FSP_GPU_REDUCE,
                                                     .type = array->spec.type,
                                                     .op = op,
                                                     .count = counted.count,
                                                     .in = elements ? elements + skipped : NULL,
                                                     .other = others ? others + skipped : NULL,
                                                     .initial = fsp_gpu_value_of(fold.identity, array->element),
                                                 });
    farspan_status status = fsp_shift_close(shift, true);
    if (status == FARSPAN_OK)
        status = farspan_allreduce_with(array->team, &total, &total, 1, &fold.op);
    if (status == FARSPAN_OK)
        memcpy(result, &total, array->element);
    return status;
}

farspan_status fsp_gpu_array_reduce(const char *call, farspan_executor *executor, const farspan_array *array,
                                    farspan_op op, void *result)
{
    struct fsp_shift shift;
    return fsp_shift_open(&shift, call, executor, array) ? reduce(&shift, array, NULL, op, result) : shift.entry.status;
}

farspan_status fsp_gpu_array_dot(const char *call, farspan_executor *executor, const farspan_array *a,
                                 const farspan_array *b, void *result)
{
    struct fsp_shift shift;
    if (!fsp_shift_open(&shift, call, executor, a))
        return shift.entry.status;
    bool usable = fsp_entry_operand(&shift.entry, "second array", b, a, FSP_SAME_SHAPE | FSP_SAME_TYPE);
    /* Replicating `b` to match would take a whole copy on every rank. */
    bool swaps = usable && a->spec.layout.replicated;
    return reduce(&shift, swaps ? b : a, swaps ? a : b, FARSPAN_SUM, result);
}

farspan_status fsp_gpu_array_scan(const char *call, farspan_executor *executor, farspan_array *dest,
                                  const farspan_array *src, farspan_op op, bool exclusive)
{
    struct fsp_shift shift;
    if (!fsp_shift_open(&shift, call, executor, dest))
        return shift.entry.status;
    struct fsp_fold fold;
    fsp_fold_standard(&shift.entry, dest, op, &fold);
    fsp_entry_operand(&shift.entry, "source", src, dest, FSP_SAME_SHAPE | FSP_SAME_TYPE);
    if (!fsp_shift_begin(&shift, dest, NULL))
        return fsp_shift_close(&shift, false);
    struct fsp_range range = fsp_line_range(dest, dest->rank);
    struct fsp_line out = fsp_shift_line(&shift, dest, range, FSP_SCRATCH_FIRST);
    struct fsp_line in = src == dest ? out : fsp_shift_line(&shift, src, range, FSP_SCRATCH_SECOND);
    shift.entry.status = fsp_line_read(&in, shift.entry.status);
    struct fsp_gpu_work work = {.algorithm = FSP_GPU_REDUCE,
                                .type = dest->spec.type,
                                .op = op,
                                .count = range.count,
                                .in = in.data,
                                .out = out.data,
                                .initial = fsp_gpu_value_of(fold.identity, dest->element)};
    if (dest->ranks > 1) { /* The last member's total precedes nothing. No member writes before all have read. */
        struct fsp_gpu_value total = dest->rank + 1 < dest->ranks ? total_of(&shift, work) : work.initial;
        if ((shift.entry.status = farspan_agree(dest->team, shift.entry.status)) == FARSPAN_OK)
            shift.entry.status = farspan_exclusive_scan_with(dest->team, &total, &work.initial, 1, &fold.op);
    }
    work.algorithm = exclusive ? FSP_GPU_EXCLUSIVE_SCAN : FSP_GPU_SCAN;
    fsp_shift_run(&shift, &work);
    if (out.copied && fsp_shift_wait(&shift))
        shift.entry.status = fsp_line_write(&out, FARSPAN_OK);
    return fsp_shift_close(&shift, true);
}
