#include "suite.h"

#include <dlfcn.h>
#include <stdio.h>

int me, pes, next, previous;
unsigned char *area, *other_area;
shmem_team_t backwards;
shmem_ctx_t backwards_ctx;

#define TYPED(type, T, unused) {#type, "", sizeof(T)},
#define SIZED(bits) {"", #bits, (bits) / 8},
const struct member members[] = {FARSPAN_SHMEM_RMA(TYPED, ) FARSPAN_SHMEM_SIZES(SIZED){"", "mem", 1}};

routine_fn *routine(const char *format, ...)
{
    char name[128];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    routine_fn *found;
    *(void **)&found = dlsym(RTLD_DEFAULT, name);
    if (!found)
        fail_msg("there is no %s", name);
    return found;
}

void fill(unsigned char *bytes, size_t len, int pe)
{
    for (size_t i = 0; i < len; i++)
        bytes[i] = pattern(pe, i);
}

void clear_areas(void)
{
    shmem_barrier_all();
    memset(area, 0, AREA);
    memset(other_area, 0, AREA);
    shmem_barrier_all();
}

static int run_in(unsigned char *first, unsigned char *second)
{
    area = first;
    other_area = second;
    int failures = run_transfers();
    failures += run_atomics();
    failures += run_waits();
    return failures + run_collectives();
}

int main(void)
{
    static _Alignas(64) unsigned char in_bss[AREA], in_data[AREA] = {1};
    int provided;
    if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) != 0 || shmem_n_pes() > MOST_PES)
        return 1;
    me = shmem_my_pe();
    pes = shmem_n_pes();
    next = (me + 1) % pes;
    previous = (me + pes - 1) % pes;
    if (shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, NULL, 0, &backwards) != 0 ||
        shmem_team_create_ctx(backwards, 0, &backwards_ctx) != 0)
        return 1;
    unsigned char *heap = shmem_malloc(2 * AREA);
    int failures = run_in(heap, heap + AREA);
    failures += run_in(in_bss, in_data);
    failures += run_teams();
    failures += run_memory();
    shmem_finalize();
    return failures > 0;
}
