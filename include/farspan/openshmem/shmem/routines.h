/* Every routine, as FARSPAN_SHMEM_ROUTINE(result, name, parameters). shmem.h and pshmem.h each include this once. */
/* clang-format off */
FARSPAN_BEGIN_DECLS

/* A routine and its form with a context: shmem_quiet and shmem_ctx_quiet. */
#define FARSPAN_SHMEM_PAIR(Result, name, ...) \
    FARSPAN_SHMEM_ROUTINE(Result, shmem##name, __VA_ARGS__) \
    FARSPAN_SHMEM_ROUTINE(Result, shmem_ctx##name, shmem_ctx_t ctx, __VA_ARGS__)

/* Set-up and queries */
FARSPAN_SHMEM_ROUTINE(void, shmem_init, void)
FARSPAN_SHMEM_ROUTINE(int, shmem_init_thread, int requested, int *provided)
FARSPAN_SHMEM_ROUTINE(void, shmem_finalize, void)
FARSPAN_SHMEM_ROUTINE(FARSPAN_NORETURN void, shmem_global_exit, int status)
FARSPAN_SHMEM_ROUTINE(void, shmem_query_initialized, int *initialized)
FARSPAN_SHMEM_ROUTINE(void, shmem_query_thread, int *provided)
FARSPAN_SHMEM_ROUTINE(int, shmem_my_pe, void)
FARSPAN_SHMEM_ROUTINE(int, shmem_n_pes, void)
FARSPAN_SHMEM_ROUTINE(int, shmem_pe_accessible, int pe)
FARSPAN_SHMEM_ROUTINE(int, shmem_addr_accessible, const void *addr, int pe)
FARSPAN_SHMEM_ROUTINE(void *, shmem_ptr, const void *dest, int pe)
FARSPAN_SHMEM_ROUTINE(void *, shmem_team_ptr, shmem_team_t team, const void *dest, int pe)
FARSPAN_SHMEM_ROUTINE(void, shmem_info_get_version, int *major, int *minor)
FARSPAN_SHMEM_ROUTINE(void, shmem_info_get_name, char *name)
FARSPAN_SHMEM_ROUTINE(void, shmem_pcontrol, int level, ...)

/* Memory */
FARSPAN_SHMEM_ROUTINE(void *, shmem_malloc, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void *, shmem_malloc_with_hints, size_t bytes, long hints)
FARSPAN_SHMEM_ROUTINE(void *, shmem_calloc, size_t nelems, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void *, shmem_align, size_t alignment, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void *, shmem_realloc, void *ptr, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void, shmem_free, void *ptr)

/* Teams */
FARSPAN_SHMEM_ROUTINE(int, shmem_team_my_pe, shmem_team_t team)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_n_pes, shmem_team_t team)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_get_config, shmem_team_t team, long config_mask, shmem_team_config_t *config)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_translate_pe, shmem_team_t src_team, int src_pe, shmem_team_t dest_team)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_split_strided, shmem_team_t parent_team, int start, int stride, int npes,
                      const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_split_2d, shmem_team_t parent_team, int xrange,
                      const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team,
                      const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team)
FARSPAN_SHMEM_ROUTINE(void, shmem_team_destroy, shmem_team_t team)

/* Contexts and sessions */
FARSPAN_SHMEM_ROUTINE(int, shmem_ctx_create, long options, shmem_ctx_t *ctx)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_create_ctx, shmem_team_t team, long options, shmem_ctx_t *ctx)
FARSPAN_SHMEM_ROUTINE(void, shmem_ctx_destroy, shmem_ctx_t ctx)
FARSPAN_SHMEM_ROUTINE(int, shmem_ctx_get_team, shmem_ctx_t ctx, shmem_team_t *team)
FARSPAN_SHMEM_ROUTINE(void, shmem_ctx_session_start, shmem_ctx_t ctx, long options,
                      const shmem_ctx_session_config_t *config, long config_mask)
FARSPAN_SHMEM_ROUTINE(void, shmem_ctx_session_stop, shmem_ctx_t ctx)

/* Transfers: shmem_long_put_nbi by type, shmem_put64_nbi by size, and shmem_putmem_nbi. */
#define FARSPAN_SHMEM_CONTIGUOUS(type, T, bits) \
    FARSPAN_SHMEM_PAIR(void, type##_put##bits, T *dest, const T *source, size_t nelems, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_get##bits, T *dest, const T *source, size_t nelems, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_put##bits##_nbi, T *dest, const T *source, size_t nelems, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_get##bits##_nbi, T *dest, const T *source, size_t nelems, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_put##bits##_signal, T *dest, const T *source, size_t nelems, uint64_t *sig_addr, \
                       uint64_t sig_value, int sig_op, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_put##bits##_signal_nbi, T *dest, const T *source, size_t nelems, \
                       uint64_t *sig_addr, uint64_t sig_value, int sig_op, int pe)
#define FARSPAN_SHMEM_STRIDED(type, T, bits) \
    FARSPAN_SHMEM_PAIR(void, type##_iput##bits, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, \
                       int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_iget##bits, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, \
                       int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_ibput##bits, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, \
                       size_t nblocks, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_ibget##bits, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, \
                       size_t nblocks, int pe)
#define FARSPAN_SHMEM_SINGLE(type, T, unused) \
    FARSPAN_SHMEM_PAIR(void, type##_p, T *dest, T value, int pe) \
    FARSPAN_SHMEM_PAIR(T, type##_g, const T *source, int pe)
#define FARSPAN_SHMEM_SIZED(bits) FARSPAN_SHMEM_CONTIGUOUS(, void, bits) FARSPAN_SHMEM_STRIDED(, void, bits)
FARSPAN_SHMEM_RMA(FARSPAN_SHMEM_CONTIGUOUS, )
FARSPAN_SHMEM_RMA(FARSPAN_SHMEM_STRIDED, )
FARSPAN_SHMEM_RMA(FARSPAN_SHMEM_SINGLE, )
FARSPAN_SHMEM_SIZES(FARSPAN_SHMEM_SIZED)
FARSPAN_SHMEM_CONTIGUOUS(, void, mem)

/* Signals */
FARSPAN_SHMEM_PAIR(void, _signal_add, uint64_t *sig_addr, uint64_t sig_value, int pe)
FARSPAN_SHMEM_PAIR(void, _signal_set, uint64_t *sig_addr, uint64_t sig_value, int pe)
FARSPAN_SHMEM_ROUTINE(uint64_t, shmem_signal_fetch, const uint64_t *sig_addr)
FARSPAN_SHMEM_ROUTINE(uint64_t, shmem_signal_wait_until, uint64_t *sig_addr, int cmp, uint64_t cmp_value)

/* Atomics: shmem_long_atomic_fetch_add and so on. */
#define FARSPAN_SHMEM_AMO_MOVE(type, T, unused) \
    FARSPAN_SHMEM_PAIR(T, type##_atomic_fetch, const T *source, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_fetch_nbi, T *fetch, const T *source, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_set, T *dest, T value, int pe) \
    FARSPAN_SHMEM_PAIR(T, type##_atomic_swap, T *dest, T value, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_swap_nbi, T *fetch, T *dest, T value, int pe)
#define FARSPAN_SHMEM_AMO_UPDATE(type, T, op) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic##op, T *dest, T value, int pe) \
    FARSPAN_SHMEM_PAIR(T, type##_atomic_fetch##op, T *dest, T value, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_fetch##op##_nbi, T *fetch, T *dest, T value, int pe)
#define FARSPAN_SHMEM_AMO_INTEGER(type, T, unused) \
    FARSPAN_SHMEM_PAIR(T, type##_atomic_compare_swap, T *dest, T cond, T value, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_compare_swap_nbi, T *fetch, T *dest, T cond, T value, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_inc, T *dest, int pe) \
    FARSPAN_SHMEM_PAIR(T, type##_atomic_fetch_inc, T *dest, int pe) \
    FARSPAN_SHMEM_PAIR(void, type##_atomic_fetch_inc_nbi, T *fetch, T *dest, int pe)
FARSPAN_SHMEM_EXTENDED_AMO(FARSPAN_SHMEM_AMO_MOVE, )
FARSPAN_SHMEM_AMO(FARSPAN_SHMEM_AMO_INTEGER, )
FARSPAN_SHMEM_AMO(FARSPAN_SHMEM_AMO_UPDATE, _add)
FARSPAN_SHMEM_BITWISE_AMO(FARSPAN_SHMEM_AMO_UPDATE, _and)
FARSPAN_SHMEM_BITWISE_AMO(FARSPAN_SHMEM_AMO_UPDATE, _or)
FARSPAN_SHMEM_BITWISE_AMO(FARSPAN_SHMEM_AMO_UPDATE, _xor)

/* Collectives: shmem_long_broadcast and shmem_broadcastmem, shmem_long_sum_reduce and so on. */
FARSPAN_SHMEM_ROUTINE(void, shmem_barrier_all, void)
FARSPAN_SHMEM_ROUTINE(void, shmem_sync_all, void)
FARSPAN_SHMEM_ROUTINE(int, shmem_team_sync, shmem_team_t team)
#define FARSPAN_SHMEM_COLLECTIVE(type, T, name) \
    FARSPAN_SHMEM_ROUTINE(int, shmem##type##name, shmem_team_t team, T *dest, const T *source, size_t nelems)
#define FARSPAN_SHMEM_EXCHANGES(type, T, mem) \
    FARSPAN_SHMEM_COLLECTIVE(type, T, _collect##mem) \
    FARSPAN_SHMEM_COLLECTIVE(type, T, _fcollect##mem) \
    FARSPAN_SHMEM_COLLECTIVE(type, T, _alltoall##mem) \
    FARSPAN_SHMEM_ROUTINE(int, shmem##type##_alltoalls##mem, shmem_team_t team, T *dest, const T *source, \
                          ptrdiff_t dst, ptrdiff_t sst, size_t nelems) \
    FARSPAN_SHMEM_ROUTINE(int, shmem##type##_broadcast##mem, shmem_team_t team, T *dest, const T *source, \
                          size_t nelems, int PE_root)
FARSPAN_SHMEM_RMA(FARSPAN_SHMEM_EXCHANGES, )
FARSPAN_SHMEM_EXCHANGES(, void, mem)
FARSPAN_SHMEM_BITWISE(FARSPAN_SHMEM_COLLECTIVE, _and_reduce)
FARSPAN_SHMEM_BITWISE(FARSPAN_SHMEM_COLLECTIVE, _or_reduce)
FARSPAN_SHMEM_BITWISE(FARSPAN_SHMEM_COLLECTIVE, _xor_reduce)
FARSPAN_SHMEM_RMA(FARSPAN_SHMEM_COLLECTIVE, _max_reduce)
FARSPAN_SHMEM_RMA(FARSPAN_SHMEM_COLLECTIVE, _min_reduce)
FARSPAN_SHMEM_ARITHMETIC(FARSPAN_SHMEM_COLLECTIVE, _sum_reduce)
FARSPAN_SHMEM_ARITHMETIC(FARSPAN_SHMEM_COLLECTIVE, _prod_reduce)
FARSPAN_SHMEM_ARITHMETIC(FARSPAN_SHMEM_COLLECTIVE, _sum_inscan)
FARSPAN_SHMEM_ARITHMETIC(FARSPAN_SHMEM_COLLECTIVE, _sum_exscan)

/* Waits and tests: shmem_long_wait_until, shmem_long_test_any_vector and so on. */
#define FARSPAN_SHMEM_WAIT_ONE(type, T, unused) \
    FARSPAN_SHMEM_ROUTINE(void, shmem##type##_wait_until, T *ivar, int cmp, T cmp_value) \
    FARSPAN_SHMEM_ROUTINE(int, shmem##type##_test, T *ivar, int cmp, T cmp_value)
#define FARSPAN_SHMEM_SETS(AllResult, name, T, vector, operand) \
    FARSPAN_SHMEM_ROUTINE(AllResult, name##_all##vector, T *ivars, size_t nelems, const int *status, int cmp, operand) \
    FARSPAN_SHMEM_ROUTINE(size_t, name##_any##vector, T *ivars, size_t nelems, const int *status, int cmp, operand) \
    FARSPAN_SHMEM_ROUTINE(size_t, name##_some##vector, T *ivars, size_t nelems, size_t *indices, const int *status, \
                          int cmp, operand)
#define FARSPAN_SHMEM_WAIT_MANY(type, T, unused) \
    FARSPAN_SHMEM_SETS(void, shmem##type##_wait_until, T, , T cmp_value) \
    FARSPAN_SHMEM_SETS(void, shmem##type##_wait_until, T, _vector, const T *cmp_values) \
    FARSPAN_SHMEM_SETS(int, shmem##type##_test, T, , T cmp_value) \
    FARSPAN_SHMEM_SETS(int, shmem##type##_test, T, _vector, const T *cmp_values)
FARSPAN_SHMEM_WAIT(FARSPAN_SHMEM_WAIT_ONE, )
FARSPAN_SHMEM_WAIT(FARSPAN_SHMEM_WAIT_MANY, )

/* Ordering and locks */
FARSPAN_SHMEM_ROUTINE(void, shmem_fence, void)
FARSPAN_SHMEM_ROUTINE(void, shmem_ctx_fence, shmem_ctx_t ctx)
FARSPAN_SHMEM_ROUTINE(void, shmem_quiet, void)
FARSPAN_SHMEM_ROUTINE(void, shmem_ctx_quiet, shmem_ctx_t ctx)
FARSPAN_SHMEM_PAIR(void, _pe_quiet, const int *target_pes, size_t npes)
FARSPAN_SHMEM_ROUTINE(void, shmem_set_lock, long *lock)
FARSPAN_SHMEM_ROUTINE(int, shmem_test_lock, long *lock)
FARSPAN_SHMEM_ROUTINE(void, shmem_clear_lock, long *lock)

/* Deprecated names */
FARSPAN_SHMEM_ROUTINE(void, start_pes, int npes)
FARSPAN_SHMEM_ROUTINE(int, _my_pe, void)
FARSPAN_SHMEM_ROUTINE(int, _num_pes, void)
FARSPAN_SHMEM_ROUTINE(void *, shmalloc, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void *, shmemalign, size_t alignment, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void *, shrealloc, void *ptr, size_t bytes)
FARSPAN_SHMEM_ROUTINE(void, shfree, void *ptr)
FARSPAN_SHMEM_ROUTINE(void, shmem_wait_until, long *ivar, int cmp, long cmp_value)
FARSPAN_SHMEM_ROUTINE(void, shmem_wait, long *ivar, long cmp_value)
FARSPAN_SHMEM_ROUTINE(long, shmem_swap, long *dest, long value, int pe)
FARSPAN_SHMEM_ROUTINE(void, shmem_clear_cache_inv, void)
FARSPAN_SHMEM_ROUTINE(void, shmem_set_cache_inv, void)
FARSPAN_SHMEM_ROUTINE(void, shmem_udcflush, void)
FARSPAN_SHMEM_ROUTINE(void, shmem_clear_cache_line_inv, void *dest)
FARSPAN_SHMEM_ROUTINE(void, shmem_set_cache_line_inv, void *dest)
FARSPAN_SHMEM_ROUTINE(void, shmem_udcflush_line, void *dest)
#define FARSPAN_SHMEM_OLD_WAIT(type, T, unused) FARSPAN_SHMEM_ROUTINE(void, shmem##type##_wait, T *ivar, T cmp_value)
#define FARSPAN_SHMEM_OLD_MOVE(type, T, unused) \
    FARSPAN_SHMEM_ROUTINE(T, shmem##type##_fetch, const T *source, int pe) \
    FARSPAN_SHMEM_ROUTINE(void, shmem##type##_set, T *dest, T value, int pe) \
    FARSPAN_SHMEM_ROUTINE(T, shmem##type##_swap, T *dest, T value, int pe)
#define FARSPAN_SHMEM_OLD_UPDATE(type, T, unused) \
    FARSPAN_SHMEM_ROUTINE(T, shmem##type##_cswap, T *dest, T cond, T value, int pe) \
    FARSPAN_SHMEM_ROUTINE(void, shmem##type##_inc, T *dest, int pe) \
    FARSPAN_SHMEM_ROUTINE(T, shmem##type##_finc, T *dest, int pe) \
    FARSPAN_SHMEM_ROUTINE(void, shmem##type##_add, T *dest, T value, int pe) \
    FARSPAN_SHMEM_ROUTINE(T, shmem##type##_fadd, T *dest, T value, int pe)
FARSPAN_SHMEM_OLD_INTEGERS(FARSPAN_SHMEM_OLD_WAIT, )
FARSPAN_SHMEM_EXTENDED_AMO(FARSPAN_SHMEM_OLD_MOVE, )
FARSPAN_SHMEM_AMO(FARSPAN_SHMEM_OLD_UPDATE, )

/* Deprecated collectives, over an active set: shmem_broadcast64, shmem_long_sum_to_all and so on. */
#define FARSPAN_SHMEM_ACTIVE_SET int PE_start, int logPE_stride, int PE_size
FARSPAN_SHMEM_ROUTINE(void, shmem_barrier, FARSPAN_SHMEM_ACTIVE_SET, long *pSync)
FARSPAN_SHMEM_ROUTINE(void, shmem_sync, FARSPAN_SHMEM_ACTIVE_SET, long *pSync)
#define FARSPAN_SHMEM_OLD_EXCHANGE(name, ...) \
    FARSPAN_SHMEM_ROUTINE(void, name##32, void *dest, const void *source, __VA_ARGS__, FARSPAN_SHMEM_ACTIVE_SET, \
                          long *pSync) \
    FARSPAN_SHMEM_ROUTINE(void, name##64, void *dest, const void *source, __VA_ARGS__, FARSPAN_SHMEM_ACTIVE_SET, \
                          long *pSync)
FARSPAN_SHMEM_OLD_EXCHANGE(shmem_broadcast, size_t nelems, int PE_root)
FARSPAN_SHMEM_OLD_EXCHANGE(shmem_collect, size_t nelems)
FARSPAN_SHMEM_OLD_EXCHANGE(shmem_fcollect, size_t nelems)
FARSPAN_SHMEM_OLD_EXCHANGE(shmem_alltoall, size_t nelems)
FARSPAN_SHMEM_OLD_EXCHANGE(shmem_alltoalls, ptrdiff_t dst, ptrdiff_t sst, size_t nelems)
#define FARSPAN_SHMEM_TO_ALL(type, T, op) \
    FARSPAN_SHMEM_ROUTINE(void, shmem##type##op##_to_all, T *dest, const T *source, int nreduce, \
                          FARSPAN_SHMEM_ACTIVE_SET, T *pWrk, long *pSync)
FARSPAN_SHMEM_OLD_INTEGERS(FARSPAN_SHMEM_TO_ALL, _and)
FARSPAN_SHMEM_OLD_INTEGERS(FARSPAN_SHMEM_TO_ALL, _or)
FARSPAN_SHMEM_OLD_INTEGERS(FARSPAN_SHMEM_TO_ALL, _xor)
FARSPAN_SHMEM_OLD_ORDERED(FARSPAN_SHMEM_TO_ALL, _max)
FARSPAN_SHMEM_OLD_ORDERED(FARSPAN_SHMEM_TO_ALL, _min)
FARSPAN_SHMEM_OLD_ARITHMETIC(FARSPAN_SHMEM_TO_ALL, _sum)
FARSPAN_SHMEM_OLD_ARITHMETIC(FARSPAN_SHMEM_TO_ALL, _prod)

FARSPAN_END_DECLS
/* clang-format on */
