/* Coindexed assignment as gfortran 12 to 14 ask for it when no component has to be followed: by a descriptor of the
 * same section on this image, and its offset in the coarray. */
#include "coarray/image/team.h"
#include "coarray/memory/coarray.h"
#include "section.h"

/* One subscript. With these, the descriptor is that of the whole array. */
struct subscript {
    size_t count; /* Of the vector; 0 for a triplet. */
    union {
        struct {
            const void *values;
            int kind;
        } vector;
        struct {
            ptrdiff_t first, last, step;
        } triplet;
    };
};

struct coindexed {
    const struct fsp_caf_coarray *coarray;
    size_t offset;
    int image;
    const struct gfc_descriptor *shape;
    const struct subscript *subscripts;
    int kind;
    void *const *team;
};

static void apply_subscripts(const struct coindexed *object, struct fsp_caf_section *section)
{
    bool has_vector = false;
    for (int d = 0; d < section->dimensions; d++)
        has_vector |= object->subscripts[d].count > 0;
    for (int d = 0; d < section->dimensions; d++) {
        const struct subscript *subscript = &object->subscripts[d];
        struct fsp_caf_axis *axis = &section->axes[d];
        ptrdiff_t lower = object->shape->dim[d].lower;
        if (!has_vector) { /* An empty vector looks like a triplet. */
            axis->count = 0;
        } else if (subscript->count > 0) {
            *axis = (struct fsp_caf_axis){subscript->count, axis->stride, subscript->vector.values,
                                          subscript->vector.kind, lower};
        } else {
            section->base += (subscript->triplet.first - lower) * axis->stride;
            axis->count =
                fsp_caf_triplet_count(subscript->triplet.first, subscript->triplet.last, subscript->triplet.step);
            axis->stride *= subscript->triplet.step;
        }
    }
}

static farspan_status describe(const struct coindexed *object, const int *stat, struct fsp_caf_section *section)
{
    const struct fsp_caf_coarray *coarray = object->coarray;
    fsp_caf_section_of(object->shape, object->kind, section);
    section->space = FSP_CAF_SYMMETRIC;
    farspan_status status = fsp_caf_select_image(object->image, object->team, NULL, stat, &section->rank);
    if (status != FARSPAN_OK || (status = fsp_caf_check_range(coarray, 0, 0)) != FARSPAN_OK)
        return status;
    /* For a scalar complex coarray the compiler takes the offset of a temporary. */
    bool whole = section->dimensions == 0 && section->element.type == GFC_COMPLEX &&
                 section->element.size == coarray->size && !fsp_caf_holds(coarray, object->offset, 0);
    section->base = coarray->base + (whole ? 0 : (ptrdiff_t)object->offset);
    if (object->subscripts)
        apply_subscripts(object, section);
    char *start;
    size_t size = fsp_caf_section_reach(section, &start);
    return size > 0 ? fsp_caf_check_range(coarray, (size_t)(start - coarray->base), size) : FARSPAN_OK;
}

/* Copies a scalar of 4 or 8 bytes that is mapped and needs no conversion. It calls nothing, so it needs no frame. */
static inline bool copy_word(const struct fsp_caf_coarray *coarray, size_t offset, int image,
                             const struct gfc_descriptor *dest, const struct gfc_descriptor *src, bool writing)
{
    size_t size = dest->element_size;
    if (dest->rank != 0 || src->rank != 0 || dest->type != src->type || size != src->element_size ||
        !fsp_caf_holds(coarray, offset, size))
        return false;
    char *mapped = fsp_caf_mapped(coarray, image);
    if (!mapped || (size != 4 && size != 8))
        return false;
    fsp_caf_copy(writing ? mapped + offset : dest->data, writing ? src->data : mapped + offset, size);
    return true;
}

static void transfer(const struct coindexed *object, const struct gfc_descriptor *variable, int kind, bool writing,
                     int *stat)
{
    struct fsp_caf_section far, near;
    farspan_status status = describe(object, stat, &far);
    if (status == FARSPAN_OK) {
        fsp_caf_section_of(variable, kind, &near);
        status = writing ? fsp_caf_assign(&far, &near) : fsp_caf_assign(&near, &far);
    }
    fsp_caf_finish_access(status, writing ? FSP_CAF_PUT : FSP_CAF_GET, stat);
}

/* These two have their entry points' arguments, so that those end in a jump. */

static FSP_CAF_APART void get(const struct fsp_caf_coarray *coarray, size_t offset, int image,
                              const struct gfc_descriptor *src, const struct subscript *subscripts,
                              const struct gfc_descriptor *dest, int src_kind, int dest_kind, bool may_overlap,
                              int *stat)
{
    (void)may_overlap;
    transfer(&(struct coindexed){coarray, offset, image, src, subscripts, src_kind, NULL}, dest, dest_kind, false,
             stat);
}

static FSP_CAF_APART void put(const struct fsp_caf_coarray *coarray, size_t offset, int image,
                              const struct gfc_descriptor *dest, const struct subscript *subscripts,
                              const struct gfc_descriptor *src, int dest_kind, int src_kind, bool may_overlap,
                              int *stat, void *const *team)
{
    (void)may_overlap;
    transfer(&(struct coindexed){coarray, offset, image, dest, subscripts, dest_kind, team}, src, src_kind, true, stat);
}

FSP_ENTRY void _gfortran_caf_get(const struct fsp_caf_coarray *coarray, size_t offset, int image,
                                 const struct gfc_descriptor *src, const struct subscript *subscripts,
                                 const struct gfc_descriptor *dest, int src_kind, int dest_kind, bool may_overlap,
                                 int *stat)
{
    if (src_kind != dest_kind || stat || !copy_word(coarray, offset, image, dest, src, false))
        get(coarray, offset, image, src, subscripts, dest, src_kind, dest_kind, may_overlap, stat);
}

FSP_ENTRY void _gfortran_caf_send(const struct fsp_caf_coarray *coarray, size_t offset, int image,
                                  const struct gfc_descriptor *dest, const struct subscript *subscripts,
                                  const struct gfc_descriptor *src, int dest_kind, int src_kind, bool may_overlap,
                                  int *stat, void *const *team)
{
    if (src_kind != dest_kind || stat || team || !copy_word(coarray, offset, image, dest, src, true))
        put(coarray, offset, image, dest, subscripts, src, dest_kind, src_kind, may_overlap, stat, team);
}

FSP_ENTRY void _gfortran_caf_sendget(const struct fsp_caf_coarray *dest_coarray, size_t dest_offset, int dest_image,
                                     const struct gfc_descriptor *dest, const struct subscript *dest_subscripts,
                                     const struct fsp_caf_coarray *src_coarray, size_t src_offset, int src_image,
                                     const struct gfc_descriptor *src, const struct subscript *src_subscripts,
                                     int dest_kind, int src_kind, bool may_overlap, int *stat)
{
    (void)may_overlap;
    struct fsp_caf_section to, from;
    farspan_status status = describe(
        &(struct coindexed){dest_coarray, dest_offset, dest_image, dest, dest_subscripts, dest_kind, NULL}, stat, &to);
    if (status == FARSPAN_OK)
        status = describe(&(struct coindexed){src_coarray, src_offset, src_image, src, src_subscripts, src_kind, NULL},
                          stat, &from);
    if (status == FARSPAN_OK)
        status = fsp_caf_assign(&to, &from);
    fsp_caf_finish_access(status, FSP_CAF_PUT, stat);
}
