/* Each rank puts a greeting into the next rank's memory, and signals that it is there.
 *
 *     farspan cc ring.c -o ring && farspan run -n 4 ./ring
 */
#include <farspan.h>

#include <stdio.h>

struct mailbox {
    uint64_t delivered;
    char text[64];
};

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "ring: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

int main(void)
{
    check(farspan_init());
    int rank = farspan_rank(), size = farspan_size();

    struct mailbox *box;
    check(farspan_heap_alloc_zeroed(1, sizeof *box, (void **)&box));

    char text[sizeof box->text] = "";
    snprintf(text, sizeof text, "hello from rank %d", rank);
    check(farspan_put_signal((rank + 1) % size, box->text, text, sizeof text, &box->delivered, FARSPAN_SIGNAL_SET, 1));

    check(farspan_signal_wait((rank + size - 1) % size, &box->delivered, FARSPAN_CMP_EQ, 1, NULL));
    printf("rank %d of %d got \"%s\"\n", rank, size, box->text);

    check(farspan_heap_free(box));
    check(farspan_finalize());
    return 0;
}
