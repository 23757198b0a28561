/* A coordinator deals out ranges of numbers, and workers look for the longest Collatz sequence in each.
 * The last rank coordinates, whether it runs the same program or another:
 *
 *     farspan run -n 4 ./workers
 *     farspan run -n 3 ./workers : -n 1 ./workers
 */
#include <farspan.h>

#include <stdio.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "workers: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

enum { LIMIT = 100000, RANGE = 5000, TAG = 0 };

static void work(const farspan_role *coordinator)
{
    farspan_located_i64 best = {0, 0};
    for (;;) { /* Each report asks for more. */
        int64_t first;
        check(farspan_role_send(coordinator, 0, TAG, &best, sizeof best));
        check(farspan_role_receive(coordinator, 0, TAG, &first, sizeof first, NULL));
        if (first > LIMIT)
            return;
        for (int64_t start = first; start < first + RANGE; start++) {
            int64_t steps = 0;
            for (int64_t n = start; n > 1; steps++)
                n = n % 2 ? 3 * n + 1 : n / 2;
            if (steps > best.value)
                best = (farspan_located_i64){steps, start};
        }
    }
}

static void coordinate(const farspan_role *workers)
{
    farspan_located_i64 best = {0, 0}, report;
    int working = farspan_role_size(workers);
    for (int64_t first = 1; working > 0; first += RANGE) {
        farspan_message_info info;
        check(farspan_role_receive(workers, FARSPAN_ANY_RANK, TAG, &report, sizeof report, &info));
        check(farspan_role_send(workers, info.source, TAG, &first, sizeof first));
        best = report.value > best.value ? report : best;
        working -= first > LIMIT;
    }
    printf("%d workers found that %d takes the most steps, %d\n", farspan_role_size(workers), (int)best.index,
           (int)best.value);
}

int main(void)
{
    check(farspan_init());
    farspan_role *coordinator, *workers;
    check(farspan_role_register("coordinator", &(farspan_role_rule){.kind = FARSPAN_ROLE_LAST}, &coordinator));
    check(farspan_role_register("workers", &(farspan_role_rule){.kind = FARSPAN_ROLE_REST}, &workers));
    if (farspan_role_size(workers) == 0)
        check(farspan_fail(FARSPAN_ERR_ARG, "it needs two ranks or more: farspan run -n 4 PROGRAM"));

    if (farspan_role_is_mine(coordinator))
        coordinate(workers);
    else
        work(coordinator);
    check(farspan_finalize());
    return 0;
}
