/* A lock made of compare-and-swap guards a balance on rank 0. farspan_lock_acquire() does the same, and fairly.
 *
 *     farspan run -n 4 ./cas_lock
 */
#include <farspan.h>

#include <stdio.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "cas_lock: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

enum { DEPOSITS = 100 };

struct account {
    int32_t locked;
    int32_t balance;
};

static void lock(struct account *account)
{
    for (int32_t was_locked = 1; was_locked; farspan_progress())
        check(farspan_atomic_compare_swap_i32(0, &account->locked, 0, 1, &was_locked));
}

static void unlock(struct account *account)
{
    check(farspan_quiet()); /* The next holder must see our puts. */
    check(farspan_atomic_set_i32(0, &account->locked, 0));
}

int main(void)
{
    check(farspan_init());
    struct account *account;
    check(farspan_heap_alloc_zeroed(1, sizeof *account, (void **)&account));

    for (int i = 0; i < DEPOSITS; i++) {
        int32_t balance;
        lock(account);
        check(farspan_get(0, &balance, &account->balance, sizeof balance));
        balance++;
        check(farspan_put(0, &account->balance, &balance, sizeof balance));
        unlock(account);
    }

    check(farspan_barrier(farspan_team_world()));
    if (farspan_rank() == 0)
        printf("the balance is %d after %d deposits by each of %d ranks\n", account->balance, DEPOSITS, farspan_size());
    check(farspan_finalize());
    return 0;
}
