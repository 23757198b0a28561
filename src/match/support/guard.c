#include "match/support/guard.h"

#include <setjmp.h>
#include <stdint.h>

#include "match/support/grow.h"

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
    void *grown = fsp_grow(old, capacity, (struct fsp_growth){element_size, kept, wanted, SIZE_MAX, .alignment = 64});
    if (!grown)
        fsp_raise(FARSPAN_ERR_NOMEM);
    return grown;
}
