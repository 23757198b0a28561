#include "array/entry.h"
#include "exec/gpu/stream.h"

#include <farspan/collective.h>

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

enum { TERM_CALL, TERM_ARRAYS };

/* FNV-1a. */
uint64_t fsp_digest(uint64_t digest, const void *bytes, size_t len)
{
    digest ^= UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < len; i++)
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return digest;
}

bool fsp_entry_open_team(struct fsp_entry *entry, const char *call, farspan_team *team)
{
    *entry = (struct fsp_entry){.call = call, .team = team};
    fsp_entry_term(entry, "call", fsp_digest(0, call, strlen(call)));
    fsp_entry_term(entry, "arrays", 0);
    if (team && farspan_team_size(team) < 1)
        entry->status = farspan_fail(FARSPAN_ERR_NOT_INITIALIZED, "%s: the team needs farspan_init()", call);
    return fsp_entry_require(entry, team, "the team is NULL");
}

static bool check_space(struct fsp_entry *entry, const char *name, const farspan_array *array)
{
    if (entry->anywhere || array->spec.space != FARSPAN_SPACE_DEVICE)
        return true;
    entry->status = farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                                 "%s: this runs on the host, but the %s of %s is in device memory; use managed memory, "
                                 "or a copy on the host",
                                 entry->call, name, fsp_type_phrase(array).text);
    return false;
}

bool fsp_entry_open(struct fsp_entry *entry, const char *call, const farspan_array *array)
{
    if (!fsp_entry_open_anywhere(entry, call, NULL, array))
        return false;
    entry->anywhere = false;
    return check_space(entry, "array", array);
}

bool fsp_entry_open_anywhere(struct fsp_entry *entry, const char *call, farspan_executor *executor,
                             const farspan_array *array)
{
    if (!array || !array->team) {
        entry->status =
            farspan_fail(FARSPAN_ERR_ARG, "%s: the array %s", call, array ? "has been destroyed" : "is NULL");
        return false;
    }
    bool usable = fsp_entry_open_team(entry, call, array->team);
    entry->values[TERM_ARRAYS] = array->serial;
    entry->anywhere = true;
    if (usable && fsp_stream_of(executor))
        entry->status = fsp_stream_wait(call, executor);
    return usable;
}

bool fsp_entry_require(struct fsp_entry *entry, bool holds, const char *format, ...)
{
    if (entry->status == FARSPAN_OK && !holds) {
        char message[FSP_MESSAGE_SIZE];
        va_list args;
        va_start(args, format);
        vsnprintf(message, sizeof message, format, args);
        va_end(args);
        entry->status = farspan_fail(FARSPAN_ERR_ARG, "%s: %s", entry->call, message);
    }
    return entry->status == FARSPAN_OK;
}

bool fsp_entry_operand(struct fsp_entry *entry, const char *name, const farspan_array *operand,
                       const farspan_array *model, unsigned same)
{
    if (!fsp_entry_require(entry, operand, "the %s is NULL", name) ||
        !fsp_entry_require(entry, operand->team == entry->team, "the %s is on another team", name) ||
        !check_space(entry, name, operand))
        return false;
    entry->values[TERM_ARRAYS] = fsp_digest(entry->values[TERM_ARRAYS], &operand->serial, sizeof operand->serial);
    const farspan_array_spec *is = &operand->spec, *wanted = &model->spec;
    if ((same & FSP_SAME_SHAPE) &&
        (is->ndims != wanted->ndims || memcmp(is->shape, wanted->shape, sizeof is->shape) != 0))
        return fsp_entry_require(entry, false, "the %s has the shape %s, not %s", name,
                                 fsp_tuple_phrase(is->ndims, is->shape).text,
                                 fsp_tuple_phrase(wanted->ndims, wanted->shape).text);
    if ((same & FSP_SAME_TYPE) && (is->type != wanted->type || is->record_size != wanted->record_size))
        return fsp_entry_require(entry, false, "the %s holds %s, not %s", name, fsp_type_phrase(operand).text,
                                 fsp_type_phrase(model).text);
    return true;
}

bool fsp_entry_operator(struct fsp_entry *entry, const farspan_array *array, farspan_op op, farspan_operator *result)
{
    fsp_entry_term(entry, "operation", (uint64_t)op);
    if (entry->status == FARSPAN_OK)
        entry->status = fsp_array_operator(entry->call, array, op, result);
    return entry->status == FARSPAN_OK;
}

void fsp_entry_term(struct fsp_entry *entry, const char *name, uint64_t value)
{
    assert(entry->terms < FSP_ENTRY_TERMS);
    entry->names[entry->terms] = name;
    entry->values[entry->terms++] = value;
}

bool fsp_entry_spec(struct fsp_entry *entry, const farspan_array_spec *spec)
{
    farspan_array plan;
    if (fsp_entry_require(entry, spec, "the description is NULL"))
        entry->status = fsp_array_lay_out(&plan, entry->call, entry->team, spec);
    if (entry->status != FARSPAN_OK)
        return false;
    const farspan_layout *layout = &plan.spec.layout;
    uint64_t digest = (uint64_t)plan.spec.space << 1 | layout->replicated;
    for (int d = 0; d < plan.ndims; d++) {
        const uint64_t words[] = {layout->distribution[d], layout->block[d], (uint64_t)plan.asked_grid[d],
                                  layout->halo[d], layout->periodic[d]};
        digest = fsp_digest(digest, words, sizeof words);
    }
    fsp_entry_term(entry, "type", fsp_digest(plan.spec.type, &plan.spec.record_size, sizeof(size_t)));
    fsp_entry_term(entry, "shape", fsp_digest(0, plan.spec.shape, (size_t)plan.ndims * sizeof(size_t)));
    fsp_entry_term(entry, "layout", digest);
    return true;
}

farspan_status fsp_entry_agree(struct fsp_entry *entry)
{
    /* Members agree on a term if the greatest value and the greatest complement belong together. */
    struct {
        uint64_t failed, terms[FSP_ENTRY_TERMS][2];
    } most = {.failed = entry->status != FARSPAN_OK};
    for (int i = 0; i < FSP_ENTRY_TERMS; i++) {
        most.terms[i][0] = entry->values[i];
        most.terms[i][1] = ~entry->values[i];
    }
    farspan_status status =
        farspan_allreduce(entry->team, &most, &most, sizeof most / sizeof(uint64_t), FARSPAN_U64, FARSPAN_MAX);
    if (status != FARSPAN_OK)
        return farspan_fail(status, "%s: %s", entry->call, farspan_last_error());
    if (most.failed)
        return farspan_agree(entry->team, entry->status);
    for (int i = 0; i < entry->terms; i++)
        if (most.terms[i][0] != ~most.terms[i][1])
            return farspan_fail(FARSPAN_ERR_MISMATCH, "%s: the members of the team differ in the %s", entry->call,
                                entry->names[i]);
    return FARSPAN_OK;
}
