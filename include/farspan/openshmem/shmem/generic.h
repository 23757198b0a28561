/* C11's type-generic routines. Each selects by what its first pointer points to, which drops const and volatile. */
#ifndef FARSPAN_SHMEM_GENERIC_H
#define FARSPAN_SHMEM_GENERIC_H
/* clang-format off */

#define FARSPAN_SHMEM_CASE(type, T, name) , T: shmem##type##name
#define FARSPAN_SHMEM_CTX_CASE(type, T, name) , T: shmem_ctx##type##name
#define FARSPAN_SHMEM_FIRST(first, ...) (first)
#define FARSPAN_SHMEM_SECOND(first, second, ...) (second)

/* `pointer` is FARSPAN_SHMEM_FIRST or _SECOND. */
#define FARSPAN_SHMEM_BY(pointer, types, name, ...) \
    _Generic(*pointer(__VA_ARGS__, 0) types(FARSPAN_SHMEM_CASE, name))(__VA_ARGS__)

/* The same for arguments that may start with a context. */
#define FARSPAN_SHMEM_ELEMENT(first, second, ...) *_Generic((first), shmem_ctx_t: (second), default: (first))
#define FARSPAN_SHMEM_SELECT(types, name, ...) \
    _Generic(FARSPAN_SHMEM_FIRST(__VA_ARGS__, 0), \
        shmem_ctx_t: _Generic(FARSPAN_SHMEM_ELEMENT(__VA_ARGS__, 0) types(FARSPAN_SHMEM_CTX_CASE, name)), \
        default: _Generic(FARSPAN_SHMEM_ELEMENT(__VA_ARGS__, 0) types(FARSPAN_SHMEM_CASE, name)))(__VA_ARGS__)
#define FARSPAN_SHMEM_ON_TEAM(types, name, ...) FARSPAN_SHMEM_BY(FARSPAN_SHMEM_SECOND, types, name, __VA_ARGS__)
#define FARSPAN_SHMEM_PLAIN(types, name, ...) FARSPAN_SHMEM_BY(FARSPAN_SHMEM_FIRST, types, name, __VA_ARGS__)

/* Two routines of one name, told apart by the type of the first argument. */
#define FARSPAN_SHMEM_EITHER(T, with, without, ...) \
    _Generic(FARSPAN_SHMEM_FIRST(__VA_ARGS__, 0), T: with, default: without)(__VA_ARGS__)
#define shmem_signal_add(...) FARSPAN_SHMEM_EITHER(shmem_ctx_t, shmem_ctx_signal_add, shmem_signal_add, __VA_ARGS__)
#define shmem_signal_set(...) FARSPAN_SHMEM_EITHER(shmem_ctx_t, shmem_ctx_signal_set, shmem_signal_set, __VA_ARGS__)
#define shmem_sync(...) FARSPAN_SHMEM_EITHER(shmem_team_t, shmem_team_sync, shmem_sync, __VA_ARGS__)

#define shmem_p(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _p, __VA_ARGS__)
#define shmem_g(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _g, __VA_ARGS__)
#define shmem_put(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _put, __VA_ARGS__)
#define shmem_get(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _get, __VA_ARGS__)
#define shmem_put_nbi(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _get_nbi, __VA_ARGS__)
#define shmem_iput(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _iput, __VA_ARGS__)
#define shmem_iget(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _iget, __VA_ARGS__)
#define shmem_ibput(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _ibput, __VA_ARGS__)
#define shmem_ibget(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _ibget, __VA_ARGS__)
#define shmem_put_signal(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_RMA_DISTINCT, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_AMO_DISTINCT, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
    FARSPAN_SHMEM_SELECT(FARSPAN_SHMEM_BITWISE_AMO_DISTINCT, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_broadcast(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _broadcast, __VA_ARGS__)
#define shmem_collect(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _collect, __VA_ARGS__)
#define shmem_fcollect(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_RMA_DISTINCT, _min_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_BITWISE_DISTINCT, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_BITWISE_DISTINCT, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_BITWISE_DISTINCT, _xor_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_ARITHMETIC_DISTINCT, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_ARITHMETIC_DISTINCT, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_ARITHMETIC_DISTINCT, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) FARSPAN_SHMEM_ON_TEAM(FARSPAN_SHMEM_ARITHMETIC_DISTINCT, _sum_exscan, __VA_ARGS__)

#define shmem_wait_until(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until, __VA_ARGS__)
#define shmem_test(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test, __VA_ARGS__)
#define shmem_wait_until_all(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
    FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
    FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
    FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test_all, __VA_ARGS__)
#define shmem_test_any(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test_any, __VA_ARGS__)
#define shmem_test_some(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_WAIT_DISTINCT, _test_some_vector, __VA_ARGS__)

/* Deprecated */
#define shmem_fetch(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _fetch, __VA_ARGS__)
#define shmem_set(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _set, __VA_ARGS__)
#define shmem_swap(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_EXTENDED_AMO_DISTINCT, _swap, __VA_ARGS__)
#define shmem_cswap(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_AMO_DISTINCT, _cswap, __VA_ARGS__)
#define shmem_inc(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_AMO_DISTINCT, _inc, __VA_ARGS__)
#define shmem_finc(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_AMO_DISTINCT, _finc, __VA_ARGS__)
#define shmem_add(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_AMO_DISTINCT, _add, __VA_ARGS__)
#define shmem_fadd(...) FARSPAN_SHMEM_PLAIN(FARSPAN_SHMEM_AMO_DISTINCT, _fadd, __VA_ARGS__)

/* clang-format on */
#endif
