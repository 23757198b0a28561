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

/* For a file that reduces both real(10) and real(16). The former has its leading bit stored, and with zero padding it
 * would be a subnormal real(16). */
static farspan_status guess_wide_kind(const struct operand *operand, int *kind)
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

static farspan_status find_kind(const struct operand *operand, int wide_kind, struct fsp_caf_element *element)
{
    if (element->type == GFC_CHARACTER)
        return FARSPAN_OK;
    element->kind = (int)(element->type == GFC_COMPLEX ? element->size / 2 : element->size);
    bool real = element->type == GFC_REAL || element->type == GFC_COMPLEX;
    if (!real || element->kind != 16)
        return FARSPAN_OK;
    element->kind = wide_kind;
    return wide_kind ? FARSPAN_OK : guess_wide_kind(operand, &element->kind);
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

/* The arguments of a reduction, besides its operation. */
struct reduction {
    const char *statement;
    const struct gfc_descriptor *a;
    int wide_kind; /* That of a real of 16 bytes, or 0 if it is not known. */
    int result_image;
    int *stat;
    char *message;
    int characters;
    size_t length;
};

static void reduce(struct reduction call, struct fsp_caf_operation operation)
{
    struct operand operand;
    fsp_caf_section_of(call.a, character_kind(call.a, call.message, call.characters), &operand.section);
    open_operand(&operand, call.statement);
    operation.element = operand.section.element;
    if (operation.function && !(operation.result = malloc(call.a->element_size + 1))) {
        fsp_caf_no_memory(call.a->element_size);
        fsp_caf_die(call.statement);
    }
    farspan_status status = find_kind(&operand, call.wide_kind, &operation.element);
    if (status == FARSPAN_OK)
        status = combine(&operation, operand.values, operand.count, call.result_image);
    free(operation.result);
    close_operand(&operand, status);
    finish(call.result_image ? check_root(status, call.result_image) : status, call.statement, call.stat, call.message,
           call.length);
}

/* Defines _gfortran_caf_co_sum, _gfortran_caf_co_min, _gfortran_caf_co_max and _gfortran_caf_co_reduce. real(10) and
 * real(16) both have 16 bytes, and gfortran passes no kind, so src/tools/f951 makes a file that reduces one of them
 * call the variants _farspan_caf_co_sum_real10 to _farspan_caf_co_reduce_real16. */
#define FSP_DEFINE_REDUCTIONS(prefix, suffix, wide_kind)                                                               \
    FSP_ENTRY void prefix##co_sum##suffix(const struct gfc_descriptor *a, int image, int *stat, char *message,         \
                                          size_t length)                                                               \
    {                                                                                                                  \
        reduce((struct reduction){"co_sum", a, wide_kind, image, stat, message, 0, length},                            \
               (struct fsp_caf_operation){.op = FARSPAN_SUM});                                                         \
    }                                                                                                                  \
    FSP_ENTRY void prefix##co_min##suffix(const struct gfc_descriptor *a, int image, int *stat, char *message,         \
                                          int characters, size_t length)                                               \
    {                                                                                                                  \
        reduce((struct reduction){"co_min", a, wide_kind, image, stat, message, characters, length},                   \
               (struct fsp_caf_operation){.op = FARSPAN_MIN});                                                         \
    }                                                                                                                  \
    FSP_ENTRY void prefix##co_max##suffix(const struct gfc_descriptor *a, int image, int *stat, char *message,         \
                                          int characters, size_t length)                                               \
    {                                                                                                                  \
        reduce((struct reduction){"co_max", a, wide_kind, image, stat, message, characters, length},                   \
               (struct fsp_caf_operation){.op = FARSPAN_MAX});                                                         \
    }                                                                                                                  \
    FSP_ENTRY void prefix##co_reduce##suffix(const struct gfc_descriptor *a, void (*function)(void), int flags,        \
                                             int image, int *stat, char *message, int characters, size_t length)       \
    {                                                                                                                  \
        reduce((struct reduction){"co_reduce", a, wide_kind, image, stat, message, characters, length},                \
               (struct fsp_caf_operation){.function = function, .flags = flags});                                      \
    }
FSP_DEFINE_REDUCTIONS(_gfortran_caf_, , 0)
FSP_DEFINE_REDUCTIONS(_farspan_caf_, _real10, 10)
FSP_DEFINE_REDUCTIONS(_farspan_caf_, _real16, 16)
