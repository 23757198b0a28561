#include "array/gpu/shift.h"

#include "array/copy.h"
#include "exec/gpu/staging.h"

#include <farspan/collective.h>

static bool goes_well(const struct fsp_shift *shift)
{
    return shift->entry.status == FARSPAN_OK;
}

void fsp_shift_record(struct fsp_shift *shift, farspan_status status)
{
    if (goes_well(shift))
        shift->entry.status = status;
}

bool fsp_shift_open(struct fsp_shift *shift, const char *call, farspan_executor *executor, const farspan_array *array)
{
    *shift = (struct fsp_shift){.device = array->spec.device};
    if (!fsp_entry_open_anywhere(&shift->entry, call, executor, array))
        return false;
    if (goes_well(shift))
        shift->entry.status = fsp_bench_take(call, shift->device, &shift->bench);
    return true;
}

bool fsp_shift_begin(struct fsp_shift *shift, const farspan_array *model, const farspan_array **operand)
{
    shift->entry.status = fsp_entry_agree(&shift->entry);
    if (goes_well(shift) && operand)
        shift->entry.status = fsp_array_align(shift->entry.call, NULL, operand, model, &shift->temporary);
    return goes_well(shift);
}

static void prefetch(struct fsp_shift *shift, const farspan_array *array, farspan_prefetch direction, int device)
{
    if (goes_well(shift) && array && (array->spec.prefetch & direction))
        shift->entry.status = farspan_memory_prefetch(shift->bench, array->store.mine, array->store.size, device);
}

void fsp_shift_use(struct fsp_shift *shift, const farspan_array *array)
{
    if (array != shift->used[0])
        prefetch(shift, array, FARSPAN_PREFETCH_TO_DEVICE, shift->device);
    if (array != shift->used[0])
        shift->used[shift->used[0] != NULL] = array;
}

bool fsp_shift_wait(struct fsp_shift *shift)
{
    farspan_status status = fsp_stream_wait(shift->entry.call, shift->bench); /* After a failure too: work is queued. */
    fsp_shift_record(shift, status);
    return goes_well(shift);
}

farspan_status fsp_shift_close(struct fsp_shift *shift, bool began)
{
    for (int i = 0; i < 2; i++)
        prefetch(shift, shift->used[i], FARSPAN_PREFETCH_TO_HOST, FARSPAN_NO_DEVICE);
    (void)fsp_shift_wait(shift);
    fsp_staging_give(shift->note);
    fsp_bench_give(shift->bench);
    return fsp_array_free(shift->temporary,
                          began ? farspan_agree(shift->entry.team, shift->entry.status) : shift->entry.status);
}

void fsp_shift_run(struct fsp_shift *shift, const struct fsp_gpu_work *work)
{
    if (goes_well(shift))
        shift->entry.status = fsp_stream_run(shift->entry.call, shift->bench, work);
}

void fsp_shift_copy(struct fsp_shift *shift, struct fsp_located dest, struct fsp_located src, struct fsp_shape shape)
{
    if (goes_well(shift))
        shift->entry.status = fsp_shape_copy(shift->entry.call, shift->bench, dest, src, &shape);
}

char *fsp_shift_scratch(struct fsp_shift *shift, enum fsp_scratch_use use, size_t size)
{
    void *memory = NULL;
    if (goes_well(shift))
        shift->entry.status = fsp_stream_scratch(shift->entry.call, shift->bench, use, size, &memory);
    return memory;
}

void *fsp_shift_note(struct fsp_shift *shift, size_t size)
{
    if (goes_well(shift))
        shift->entry.status = fsp_staging_take(shift->entry.call, size, &shift->note);
    return shift->note;
}

struct fsp_located fsp_part_located(const farspan_array *array)
{
    return (struct fsp_located){array->local.data, fsp_array_on_gpu(array) ? array->spec.device : FARSPAN_NO_DEVICE};
}

struct fsp_shape fsp_part_shape(const farspan_array *dest, const farspan_array *src)
{
    const farspan_array *model = dest ? dest : src;
    ptrdiff_t element = (ptrdiff_t)model->element, packed = 1;
    farspan_dim dims[FSP_DIMS];
    for (int i = 0, d = model->ndims - 1; d >= 0; packed *= (ptrdiff_t)dims[i++].count, d--)
        dims[i] = (farspan_dim){model->local.shape[d], (dest ? dest->local.strides[d] : packed) * element,
                                (src ? src->local.strides[d] : packed) * element};
    return fsp_shape_of(model->element, model->ndims, dims);
}

char *fsp_shift_pack(struct fsp_shift *shift, const farspan_array *array, enum fsp_scratch_use use)
{
    struct fsp_located part = fsp_part_located(array);
    struct fsp_shape packing = fsp_part_shape(NULL, array);
    fsp_shift_use(shift, array);
    if (part.device == shift->device && packing.ndims == 0)
        return part.address;
    char *packed = fsp_shift_scratch(shift, use, fsp_shape_size(&packing));
    fsp_shift_copy(shift, (struct fsp_located){packed, shift->device}, part, packing);
    return packed;
}

void fsp_shift_unpack(struct fsp_shift *shift, const farspan_array *array, const char *packed)
{
    if (packed != array->local.data)
        fsp_shift_copy(shift, fsp_part_located(array), (struct fsp_located){(char *)packed, shift->device},
                       fsp_part_shape(array, NULL));
}

struct fsp_line fsp_shift_line(struct fsp_shift *shift, const farspan_array *array, struct fsp_range range,
                               enum fsp_scratch_use use)
{
    fsp_shift_use(shift, array);
    if (fsp_part_located(array).device == shift->device && fsp_line_is_in_place(array, range))
        return (struct fsp_line){array, range, array->local.data, false};
    return (struct fsp_line){array, range, fsp_shift_scratch(shift, use, range.count * array->element), true};
}
