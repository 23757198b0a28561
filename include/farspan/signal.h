/* Signals: a rank delivers data and tells the target so in one step. A signal is an aligned, symmetric uint64_t.
 * No call is collective, and all are thread-safe. They fail as transfers do (farspan/rma.h). */
#ifndef FARSPAN_SIGNAL_H
#define FARSPAN_SIGNAL_H

#include <farspan/team.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

FARSPAN_BEGIN_DECLS

typedef enum { FARSPAN_SIGNAL_SET, FARSPAN_SIGNAL_ADD } farspan_signal_op;

typedef enum {
    FARSPAN_CMP_EQ,
    FARSPAN_CMP_NE,
    FARSPAN_CMP_GT,
    FARSPAN_CMP_GE,
    FARSPAN_CMP_LT,
    FARSPAN_CMP_LE
} farspan_cmp;

/** A farspan_put(), and then an atomic update of `signal` on the same rank. Whoever sees the update also sees the data.
 *  Other, earlier puts are covered only after farspan_fence() if they went to that rank, or else farspan_quiet(). */
FARSPAN_API farspan_status farspan_put_signal(int rank, void *dest, const void *src, size_t len, uint64_t *signal,
                                              farspan_signal_op op, uint64_t value);

/** The non-blocking form: leave `src` alone until farspan_quiet() or a barrier. */
FARSPAN_API farspan_status farspan_put_signal_nbi(int rank, void *dest, const void *src, size_t len, uint64_t *signal,
                                                  farspan_signal_op op, uint64_t value);

/** Updates `signal` on `rank`, with no data. */
FARSPAN_API farspan_status farspan_signal_send(int rank, uint64_t *signal, farspan_signal_op op, uint64_t value);

/** Waits until this rank's `*signal` compares to `value` as `cmp` says; `seen`, unless NULL, gets the value that did.
 *  It spins briefly and then sleeps. Signals and atomics wake it at once; a plain put or store is noticed by polling.
 *  `from` is the rank that will send the signal, or FARSPAN_ANY_RANK. It filters nothing: it lets the job end, with
 *  both ranks named, if that rank finalises without sending. */
FARSPAN_API farspan_status farspan_signal_wait(int from, const uint64_t *signal, farspan_cmp cmp, uint64_t value,
                                               uint64_t *seen);

/** Says whether farspan_signal_wait() would return at once. If so, the signal's data is visible. */
FARSPAN_API farspan_status farspan_signal_test(const uint64_t *signal, farspan_cmp cmp, uint64_t value, bool *met);

/** Waits as farspan_signal_wait() does, until `met` returns true. That may read any words of this rank's memory, of any
 *  type, with atomic or volatile loads. It is called many times, and must not wait. */
FARSPAN_API farspan_status farspan_wait_until(int from, bool (*met)(void *context), void *context);

/** Has a sleeping wait of `rank` look again at once, after a put or a direct store. Does nothing across nodes, where a
 *  put wakes its target anyway, or for no such rank. */
FARSPAN_API void farspan_wake(int rank);

/** For a loop that polls on its own: handles what has arrived, and yields the CPU if ranks outnumber CPUs. */
FARSPAN_API void farspan_progress(void);

/** Meets each of `count` different ranks: returns once each has made as many such calls naming this rank as this rank
 * has naming it. Transfers are completed first. It meets all that it can before it reports a lost rank. One thread at a
 *  time. Fails with FARSPAN_ERR_RANK, or FARSPAN_ERR_ARG for a repeated rank. */
FARSPAN_API farspan_status farspan_sync_with(const int *ranks, int count);

FARSPAN_END_DECLS
#endif
