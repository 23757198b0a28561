/* The first rank sends to the last in each of the four modes.
 *
 *     farspan run -n 2 ./send_modes
 */
#include <farspan.h>

#include <stdio.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "send_modes: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

enum { MODES = 4, LENGTH = 16 };

static void send_all(farspan_team *world, int to)
{
    static const char names[MODES][LENGTH] = {[FARSPAN_SEND_STANDARD] = "standard",
                                              [FARSPAN_SEND_SYNCHRONOUS] = "synchronous",
                                              [FARSPAN_SEND_READY] = "ready",
                                              [FARSPAN_SEND_BUFFERED] = "buffered"};
    char buffer[LENGTH];
    check(farspan_buffer_attach(buffer, sizeof buffer));
    for (int mode = 0; mode < MODES; mode++)
        check(farspan_send_as(world, to, mode, names[mode], LENGTH, (farspan_send_mode)mode));
    check(farspan_buffer_detach(NULL, NULL));

    farspan_status status = farspan_send_as(world, to, MODES, NULL, 0, FARSPAN_SEND_READY);
    printf("a ready send that came too early: %s\n", farspan_status_name(status));
}

int main(void)
{
    check(farspan_init());
    farspan_team *world = farspan_team_world();
    int rank = farspan_rank(), last = farspan_size() - 1;

    char texts[MODES][LENGTH];
    farspan_request *receives[MODES] = {NULL};
    for (int tag = 0; rank == last && tag < MODES; tag++)
        check(farspan_receive_start(world, 0, tag, texts[tag], LENGTH, &receives[tag]));
    check(farspan_barrier(world)); /* A ready send needs its receive posted. */

    if (rank == 0)
        send_all(world, last);
    check(farspan_request_wait_all(receives, MODES, NULL));
    for (int tag = 0; rank == last && tag < MODES; tag++)
        printf("received '%s'\n", texts[tag]);

    check(farspan_barrier(world));
    check(farspan_finalize());
    return 0;
}
