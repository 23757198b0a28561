/* Each rank writes into the next rank's part of a window, and reads the value back, with no help from that rank.
 *
 *     farspan cc put_get.c -o put_get && farspan run -n 4 ./put_get
 */
#include <farspan.h>

#include <stdio.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "put_get: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

int main(void)
{
    check(farspan_init());
    int rank = farspan_rank(), next = (rank + 1) % farspan_size();

    farspan_window *window;
    check(farspan_window_allocate(farspan_team_world(), sizeof(int), &window));

    int gift = 100 * rank, seen;
    check(farspan_window_put(window, next, 0, &gift, sizeof gift));
    check(farspan_window_barrier(window));
    check(farspan_window_get(window, next, 0, &seen, sizeof seen));
    printf("rank %d was given %d and read back %d\n", rank, *(int *)farspan_window_base(window), seen);

    check(farspan_window_destroy(window));
    check(farspan_finalize());
    return 0;
}
