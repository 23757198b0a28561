#include <shmem.h>

#include <stdio.h>

static int sum;

int main(void)
{
    shmem_init();
    shmem_int_atomic_add(&sum, shmem_my_pe() + 1, 0);
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        printf("%d\n", sum);
    shmem_finalize();
    return 0;
}
