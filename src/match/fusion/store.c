#include "match/fusion/store.h"

#include <stdlib.h>

#include "farspan/rma.h"

#define OFFSET_BITS 40 /* Counts words, from 1 so that no reference is FSP_NO_PIECE. */
#define RECENT_FETCHES 64

uint8_t *fsp_store_claim(struct fsp_store *store, size_t bytes, fsp_ref *ref)
{
    /* Relaxed: claims only have to differ. The executor or a signal publishes what is written to them. */
    size_t offset = atomic_fetch_add_explicit(&store->used, bytes, memory_order_relaxed);
    if (offset + bytes > store->capacity) {
        size_t capacity = 2 * (offset + bytes);
        uint8_t *grown = store->fixed ? NULL : realloc(store->bytes, capacity);
        if (!grown)
            fsp_raise(farspan_fail(FARSPAN_ERR_NOMEM, "decode: no room for %zu bytes of solved parts", offset + bytes));
        store->bytes = grown;
        store->capacity = capacity;
    }
    *ref = (fsp_ref)store->rank << OFFSET_BITS | (offset / 8 + 1);
    return store->bytes + offset;
}

static const struct fsp_piece *fetch(struct fsp_store_reader *reader, fsp_ref ref, int rank, const uint8_t *address)
{
    for (size_t k = reader->fetched.count, tried = 0; k-- > 0 && tried < RECENT_FETCHES; tried++)
        if (reader->fetched.at[k].ref == ref)
            return reader->fetched.at[k].piece;
    uint64_t bytes;
    size_t capacity = 0;
    fsp_check(farspan_get(rank, &bytes, address, sizeof bytes));
    FSP_RESERVE(reader->fetched, reader->fetched.count + 1);
    struct fsp_piece *piece = fsp_array_grow(NULL, 0, bytes, 1, &capacity);
    struct fsp_fetched *fetched = FSP_PUSH(reader->fetched);
    *fetched = (struct fsp_fetched){FSP_NO_PIECE, piece};
    fsp_check(farspan_get(rank, piece, address, bytes));
    fetched->ref = ref;
    return piece;
}

const struct fsp_piece *fsp_store_read(struct fsp_store_reader *reader, const struct fsp_store *store, fsp_ref ref)
{
    int rank = (int)(ref >> OFFSET_BITS);
    void *address = store->bytes + 8 * (ref % (UINT64_C(1) << OFFSET_BITS) - 1), *direct;
    if (rank == store->rank)
        return address;
    fsp_check(farspan_direct_pointer(rank, address, &direct));
    return direct ? direct : fetch(reader, ref, rank, address);
}

void fsp_store_forget(struct fsp_store_reader *reader)
{
    while (reader->fetched.count > 0)
        free(reader->fetched.at[--reader->fetched.count].piece);
}
