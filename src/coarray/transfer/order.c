#include "order.h"

#include "coarray/image/image.h"

#include <pthread.h>
#include <stdlib.h>

/* Covers a rank's unfinished writes. A synchronisation does not reset it, which costs at most one needless wait. */
struct range {
    uintptr_t start, end;
};

static struct range *written;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static farspan_status update(int rank, const void *address, size_t size, bool waiting, bool writing)
{
    struct range access = {(uintptr_t)address, (uintptr_t)address + size};
    farspan_status status = FARSPAN_OK;
    pthread_mutex_lock(&mutex);
    if (!written && !(written = calloc((size_t)fsp_caf.initial.size, sizeof *written))) {
        fsp_caf_no_memory((size_t)fsp_caf.initial.size * sizeof *written);
        fsp_caf_die("coindexed access");
    }
    struct range *range = &written[rank];
    if (waiting && access.start < range->end && range->start < access.end) {
        *range = (struct range){0, 0};
        status = farspan_quiet_rank(rank);
    }
    if (writing && (range->end == 0 || access.start < range->start))
        range->start = access.start;
    if (writing && access.end > range->end)
        range->end = access.end;
    pthread_mutex_unlock(&mutex);
    return status;
}

farspan_status fsp_caf_order(int rank, const void *address, size_t size, bool writing)
{
    return update(rank, address, size, true, writing);
}

void fsp_caf_note_write(int rank, const void *address, size_t size)
{
    update(rank, address, size, false, true);
}
