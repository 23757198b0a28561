/* Nothing is known about the type, so descriptors are found by their form. */
#include "deep.h"

#include "coarray/image/team.h"
#include "section.h"

#include <stdlib.h>

/* The compiler sets the offset so that the lower bounds lead to the first element. Other data hardly ever fit that. */
static bool starts_at_lower_bounds(const struct gfc_descriptor *array)
{
    size_t place = (size_t)array->offset;
    for (int d = 0; d < array->rank; d++)
        place += (size_t)array->dim[d].lower * (size_t)array->dim[d].stride;
    return place == 0;
}

/* That of an allocated array, with at most `room` bytes. */
static bool is_descriptor(const struct gfc_descriptor *array, size_t room)
{
    enum { PAGE = 4096 };
    bool typed = (array->type >= GFC_INTEGER && array->type <= GFC_CHARACTER) || array->type == GFC_UNSIGNED;
    return typed && array->version == 0 && array->attribute == 0 && array->rank >= 1 && array->rank <= GFC_MAX_RANK &&
           gfc_descriptor_size(array->rank) <= room && array->dim[0].stride == 1 && (uintptr_t)array->data >= PAGE &&
           (uintptr_t)array->data % sizeof(void *) == 0 && starts_at_lower_bounds(array);
}

static farspan_status copy_components(int rank, char *object, size_t size);

static farspan_status copy_array(int rank, struct gfc_descriptor *array)
{
    size_t size = gfc_count(array) * array->element_size;
    const char *source = array->data;
    if (!(array->data = malloc(size ? size : 1)))
        return fsp_caf_no_memory(size);
    farspan_status status = size ? farspan_remote_get(rank, array->data, source, size) : FARSPAN_OK;
    for (size_t at = 0; array->type == GFC_DERIVED && at < size && status == FARSPAN_OK; at += array->element_size)
        status = copy_components(rank, array->data + at, array->element_size);
    return status;
}

static farspan_status copy_components(int rank, char *object, size_t size)
{
    farspan_status status = FARSPAN_OK;
    if ((uintptr_t)object % sizeof(void *) != 0)
        return status;
    for (size_t at = 0; at + gfc_descriptor_size(1) <= size && status == FARSPAN_OK; at += sizeof(void *)) {
        struct gfc_descriptor *array = (struct gfc_descriptor *)(object + at);
        if (is_descriptor(array, size - at)) {
            status = copy_array(rank, array);
            at += gfc_descriptor_size(array->rank) - sizeof(void *);
        }
    }
    return status;
}

static farspan_status copy_elements(int rank, const struct fsp_caf_section *section, int dimensions, char *base)
{
    if (dimensions == 0)
        return copy_components(rank, base, section->element.size);
    const struct fsp_caf_axis *axis = &section->axes[dimensions - 1];
    farspan_status status = FARSPAN_OK;
    for (size_t i = 0; i < axis->count && status == FARSPAN_OK; i++)
        status = copy_elements(rank, section, dimensions - 1, base + (ptrdiff_t)i * axis->stride);
    return status;
}

void fsp_caf_deepen(const struct gfc_descriptor *value, int image, void *const *team, const int *team_number,
                    const int *stat)
{
    int rank = 0;
    struct fsp_caf_section section;
    if (value->type != GFC_DERIVED || !value->data || (stat && *stat != 0))
        return;
    fsp_caf_section_of(value, 0, &section);
    farspan_status status = fsp_caf_select_image(image, team, team_number, NULL, &rank);
    if (status == FARSPAN_OK)
        status = copy_elements(rank, &section, section.dimensions, section.base);
    /* Whatever STAT= says: the program would free the other image's addresses. */
    if (status != FARSPAN_OK)
        fsp_caf_die(FSP_CAF_GET);
}
