#include "match/support/guard.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local jmp_buf *innermost;
static _Thread_local farspan_status raised;

farspan_status fsp_guard(void (*work)(void *context), void *context)
{
    jmp_buf here;
    jmp_buf *const volatile outer = innermost;
    if (setjmp(here)) {
        innermost = outer;
        return raised;
    }
    innermost = &here;
    work(context);
    innermost = outer;
    return FARSPAN_OK;
}

void fsp_raise(farspan_status status)
{
    raised = status;
    longjmp(*innermost, 1);
}

void *fsp_array_grow(void *old, size_t kept, size_t wanted, size_t element_size, size_t *capacity)
{
    size_t count = FSP_MAX(wanted, 2 * *capacity + 16);
    void *grown = count < SIZE_MAX / 2 / element_size ? aligned_alloc(64, (count * element_size + 63) / 64 * 64) : NULL;
    if (!grown)
        fsp_raise(farspan_fail(FARSPAN_ERR_NOMEM, "decode: no memory for %zu items of %zu bytes", count, element_size));
    if (kept > 0)
        memcpy(grown, old, kept * element_size);
    free(old);
    *capacity = count;
    return grown;
}
