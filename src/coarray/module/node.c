/* The module's inquiries about nodes, and pointers to a neighbour's coarray. */
#include "binding.h"

FSP_ENTRY int farspan_fortran_node_image(void)
{
    return farspan_node_rank() + 1;
}

FSP_ENTRY int farspan_fortran_node_num_images(void)
{
    return farspan_node_size();
}

FSP_ENTRY int farspan_fortran_num_nodes(void)
{
    return farspan_node_count();
}

FSP_ENTRY int farspan_fortran_node_index(const int *image)
{
    int rank = fsp_caf.rank;
    if (image && fsp_caf_rank_in(fsp_caf.team, *image, &rank) != FARSPAN_OK)
        fsp_caf_die("farspan_node_index");
    return farspan_node_of(rank) + 1;
}

static farspan_status point(struct cfi_descriptor *pointer, const struct cfi_descriptor *coarray, int rank)
{
    if (pointer->rank != coarray->rank)
        return farspan_fail(FARSPAN_ERR_ARG, "the pointer has rank %d, and the coarray rank %d", pointer->rank,
                            coarray->rank);
    if (!farspan_is_symmetric(coarray->data, 1))
        return farspan_fail(FARSPAN_ERR_ARG, "the second argument is not an allocated coarray, or a section of one");
    void *there;
    farspan_status status = farspan_direct_pointer(rank, coarray->data, &there);
    if (status != FARSPAN_OK)
        return status;
    pointer->data = there;
    for (int d = 0; d < pointer->rank; d++)
        pointer->dim[d] = (struct cfi_dim){1, coarray->dim[d].extent, coarray->dim[d].stride};
    return FARSPAN_OK;
}

static void coarray_pointer(struct cfi_descriptor *pointer, const struct cfi_descriptor *coarray, int image, int *stat,
                            const struct cfi_descriptor *message)
{
    int rank = 0;
    pointer->data = NULL;
    farspan_status status = fsp_caf_rank_in(fsp_caf.team, image, &rank);
    if (status == FARSPAN_OK)
        status = point(pointer, coarray, rank);
    fsp_caf_finish_with(rank, status, fsp_caf_report_of("farspan_coarray_pointer", stat, message));
}
FSP_CAF_EXPORT_TYPED(coarray_pointer, pointer)
