/* Algorithms that treat each element on its own. */
#include "array/gpu/shift.h"

farspan_status fsp_gpu_array_fill(const char *call, farspan_executor *executor, farspan_array *array, const void *value)
{
    struct fsp_shift shift;
    if (!fsp_shift_open(&shift, call, executor, array))
        return shift.entry.status;
    fsp_entry_require(&shift.entry, value, "the value is NULL");
    bool began = fsp_shift_begin(&shift, array, NULL);
    if (began) {
        farspan_dim dims[FSP_DIMS];
        for (int i = 0, d = array->ndims - 1; d >= 0; i++, d--)
            dims[i] = (farspan_dim){array->local.shape[d], array->local.strides[d] * (ptrdiff_t)array->element, 0};
        struct fsp_located model = {fsp_shift_scratch(&shift, FSP_SCRATCH_FIRST, array->element), shift.device};
        fsp_shift_copy(&shift, model, fsp_locate_buffer(value), (struct fsp_shape){.block = array->element});
        fsp_shift_use(&shift, array);
        fsp_shift_copy(&shift, fsp_part_located(array), model, fsp_shape_of(array->element, array->ndims, dims));
    }
    return fsp_shift_close(&shift, began);
}

farspan_status fsp_gpu_array_copy_part(const char *call, const farspan_array *dest, const farspan_array *src)
{
    if (dest == src)
        return FARSPAN_OK;
    struct fsp_shift shift = {.entry.call = call, .device = (fsp_array_on_gpu(dest) ? dest : src)->spec.device};
    shift.entry.status = fsp_bench_take(call, shift.device, &shift.bench);
    fsp_shift_use(&shift, dest);
    fsp_shift_use(&shift, src);
    fsp_shift_copy(&shift, fsp_part_located(dest), fsp_part_located(src), fsp_part_shape(dest, src));
    return fsp_shift_close(&shift, false);
}

static farspan_status map(struct fsp_shift *shift, const farspan_array *dest, const farspan_array *src,
                          struct fsp_gpu_work work)
{
    bool began = fsp_shift_begin(shift, dest, &src);
    if (began && work.op == FARSPAN_REPLACE) {
        fsp_shift_record(shift, fsp_gpu_array_copy_part(shift->entry.call, dest, src));
    } else if (began && work.op != FARSPAN_NO_OP) {
        work.type = dest->spec.type;
        work.count = dest->local.count;
        work.out = fsp_shift_pack(shift, dest, FSP_SCRATCH_FIRST);
        work.in = src == dest ? work.out : fsp_shift_pack(shift, src, FSP_SCRATCH_SECOND);
        fsp_shift_run(shift, &work);
        fsp_shift_unpack(shift, dest, work.out);
    }
    return fsp_shift_close(shift, began);
}

farspan_status fsp_gpu_array_combine(const char *call, farspan_executor *executor, farspan_array *dest,
                                     const farspan_array *src, farspan_op op)
{
    struct fsp_shift shift;
    if (!fsp_shift_open(&shift, call, executor, dest))
        return shift.entry.status;
    farspan_operator checked;
    fsp_entry_operand(&shift.entry, "source", src, dest, FSP_SAME_SHAPE | FSP_SAME_TYPE);
    fsp_entry_operator(&shift.entry, dest, op, &checked);
    return map(&shift, dest, src, (struct fsp_gpu_work){.algorithm = FSP_GPU_COMBINE, .op = op});
}

farspan_status fsp_gpu_array_axpby(const char *call, farspan_executor *executor, farspan_array *dest, const void *a,
                                   const farspan_array *src, const void *b)
{
    struct fsp_shift shift;
    if (!fsp_shift_open(&shift, call, executor, dest))
        return shift.entry.status;
    struct fsp_gpu_work work = {.algorithm = FSP_GPU_BLEND};
    fsp_entry_operand(&shift.entry, "source", src, dest, FSP_SAME_SHAPE | FSP_SAME_TYPE);
    if (fsp_entry_require(&shift.entry, a && b, "a factor is NULL")) {
        work.initial = fsp_gpu_value_of(a, dest->element);
        work.factor = fsp_gpu_value_of(b, dest->element);
    }
    return map(&shift, dest, src, work);
}
