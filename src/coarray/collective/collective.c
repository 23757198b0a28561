/* The collective subroutines, over the current team. */
#include "coarray/transfer/section.h"
#include "operation.h"

#include <float.h>
#include <stdlib.h>

/* The argument A, in contiguous memory. */
struct operand {
    struct fsp_caf_section section;
    char *values;
    size_t count;
};

/* gfortran passes an ERRMSG= variable of fixed length by value, which also displaces the arguments after it. What
 * arrives in its place is then a length, or up to 16 characters. */
static bool is_address(const char *message, size_t length)
{
    return (uintptr_t)message > UINT16_MAX && (uintptr_t)message >> 48 == 0 && length > 16 && length <= UINT16_MAX;
}

static void finish(farspan_status status, const char *statement, int *stat, char *message, size_t length)
{
    fsp_caf_finish(status,
                   (struct fsp_caf_report){statement, stat, is_address(message, length) ? message : NULL, length});
}

static int character_kind(const struct gfc_descriptor *a, const char *message, int length)
{
    size_t characters = message && (uintptr_t)message <= a->element_size ? (uintptr_t)message : (size_t)length;
    return characters > 0 && 4 * characters == a->element_size ? 4 : 1;
}

/* An unallocated component has no data, and bounds that mean nothing. */
static void open_operand(struct operand *operand, const char *statement)
{
    operand->values = operand->section.base;
    operand->count = operand->values ? fsp_caf_section_count(&operand->section) : 0;
    size_t size = operand->count * operand->section.element.size;
    if (size == 0)
        operand->count = 0;
    if (size == 0 || fsp_caf_section_is_contiguous(&operand->section))
        return;
    if (!(operand->values = malloc(size))) {
        fsp_caf_no_memory(size);
        fsp_caf_die(statement);
    }
    fsp_caf_gather(operand->values, &operand->section);
}

static void close_operand(struct operand *operand, farspan_status status)
{
    if (operand->values == operand->section.base)
        return;
    if (status == FARSPAN_OK)
        fsp_caf_scatter(&operand->section, operand->values);
    free(operand->values);
}

/* After the collective, which must see the bad root too so that every image fails alike. */
static farspan_status check_root(farspan_status status, int image)
{
    return status != FARSPAN_OK && !fsp_caf_has_image(fsp_caf.team, image) ? fsp_caf_refuse_image(fsp_caf.team, image)
                                                                           : status;
}

FSP_ENTRY void _gfortran_caf_co_broadcast(const struct gfc_descriptor *a, int source_image, int *stat, char *message,
                                          size_t length)
{
    struct operand operand;
    fsp_caf_section_of(a, 0, &operand.section);
    /* The components of a derived type come one by one in this form, with the span unset. */
    if (a->rank == 1 && a->dim[0].lower == 1 && a->dim[0].stride == 1 && !stat)
        operand.section.axes[0].stride = (ptrdiff_t)a->element_size;
    open_operand(&operand, "co_broadcast");
    farspan_status status =
        farspan_broadcast(fsp_caf.team->handle, operand.values, operand.count * a->element_size, source_image - 1);
    close_operand(&operand, status);
    finish(check_root(status, source_image), "co_broadcast", stat, message, length);
}

/* real(10) and real(16) both have 16 bytes, and gfortran passes no kind. A real(10) has its leading bit stored, and
 * with zero padding it would be a subnormal real(16). */
static farspan_status find_wide_kind(const struct operand *operand, int *kind)
{
    enum { EXTENDED = 1, NOT_EXTENDED = 2 };
    *kind = 16;
    if (LDBL_MANT_DIG != 64)
        return FARSPAN_OK;
    uint32_t seen = 0;
    for (size_t at = 0; at < operand->count * operand->section.element.size; at += 16) {
        uint16_t parts[8];
        memcpy(parts, operand->values + at, sizeof parts);
        bool leading_bit = parts[3] >> 15, has_exponent = parts[4] & INT16_MAX;
        seen |= leading_bit != has_exponent ? NOT_EXTENDED : leading_bit && !(parts[7] & INT16_MAX) ? EXTENDED : 0;
    }
    farspan_status status = farspan_allreduce(fsp_caf.team->handle, &seen, &seen, 1, FARSPAN_U32, FARSPAN_OR);
    if (seen == EXTENDED)
        *kind = 10;
    return status;
}

static farspan_status find_kind(const struct operand *operand, struct fsp_caf_element *element)
{
    if (element->type == GFC_CHARACTER)
        return FARSPAN_OK;
    element->kind = (int)(element->type == GFC_COMPLEX ? element->size / 2 : element->size);
    bool real = element->type == GFC_REAL || element->type == GFC_COMPLEX;
    return real && element->kind == 16 ? find_wide_kind(operand, &element->kind) : FARSPAN_OK;
}

static bool runtime_type(struct fsp_caf_element element, farspan_type *type)
{
    int step = element.kind == 1 ? 0 : element.kind == 2 ? 1 : element.kind == 4 ? 2 : 3;
    if (element.type == GFC_REAL)
        *type = element.kind == 4 ? FARSPAN_F32 : element.kind == 8 ? FARSPAN_F64 : FARSPAN_LONG_DOUBLE;
    else if (element.type == GFC_INTEGER || element.type == GFC_UNSIGNED)
        *type = (farspan_type)((element.type == GFC_INTEGER ? FARSPAN_I8 : FARSPAN_U8) + step);
    else
        return false;
    return element.kind < 16;
}

static farspan_status combine(struct fsp_caf_operation *operation, char *values, size_t count, int result_image)
{
    farspan_team *team = fsp_caf.team->handle;
    struct fsp_caf_element *element = &operation->element;
    if (element->type == GFC_COMPLEX && !operation->function) {
        *element = (struct fsp_caf_element){GFC_REAL, element->kind, element->size / 2};
        count *= 2;
    }
    farspan_type type;
    if (!operation->function && runtime_type(*element, &type))
        return result_image ? farspan_reduce(team, values, values, count, type, operation->op, result_image - 1)
                            : farspan_allreduce(team, values, values, count, type, operation->op);
    if (element->size == 0)
        return FARSPAN_OK;
    farspan_operator op;
    farspan_status status = (operation->function ? fsp_caf_user_operator : fsp_caf_intrinsic_operator)(operation, &op);
    if (status != FARSPAN_OK)
        return status;
    return result_image ? farspan_reduce_with(team, values, values, count, &op, result_image - 1)
                        : farspan_allreduce_with(team, values, values, count, &op);
}

static farspan_status reduce(const char *statement, const struct gfc_descriptor *a, int character_kind,
                             struct fsp_caf_operation operation, int result_image)
{
    struct operand operand;
    fsp_caf_section_of(a, character_kind, &operand.section);
    open_operand(&operand, statement);
    operation.element = operand.section.element;
    farspan_status status = find_kind(&operand, &operation.element);
    if (status == FARSPAN_OK)
        status = combine(&operation, operand.values, operand.count, result_image);
    close_operand(&operand, status);
    return result_image ? check_root(status, result_image) : status;
}

FSP_ENTRY void _gfortran_caf_co_sum(const struct gfc_descriptor *a, int result_image, int *stat, char *message,
                                    size_t length)
{
    finish(reduce("co_sum", a, 0, (struct fsp_caf_operation){.op = FARSPAN_SUM}, result_image), "co_sum", stat, message,
           length);
}

FSP_ENTRY void _gfortran_caf_co_min(const struct gfc_descriptor *a, int result_image, int *stat, char *message,
                                    int characters, size_t length)
{
    finish(reduce("co_min", a, character_kind(a, message, characters), (struct fsp_caf_operation){.op = FARSPAN_MIN},
                  result_image),
           "co_min", stat, message, length);
}

FSP_ENTRY void _gfortran_caf_co_max(const struct gfc_descriptor *a, int result_image, int *stat, char *message,
                                    int characters, size_t length)
{
    finish(reduce("co_max", a, character_kind(a, message, characters), (struct fsp_caf_operation){.op = FARSPAN_MAX},
                  result_image),
           "co_max", stat, message, length);
}

FSP_ENTRY void _gfortran_caf_co_reduce(const struct gfc_descriptor *a, void (*function)(void), int flags,
                                       int result_image, int *stat, char *message, int characters, size_t length)
{
    struct fsp_caf_operation operation = {.function = function, .flags = flags, .result = malloc(a->element_size + 1)};
    if (!operation.result) {
        fsp_caf_no_memory(a->element_size);
        fsp_caf_die("co_reduce");
    }
    farspan_status status = reduce("co_reduce", a, character_kind(a, message, characters), operation, result_image);
    free(operation.result);
    finish(status, "co_reduce", stat, message, length);
}
