/* A job that holds a word in its heap, and a reader that tries each route to it.
 *
 *     farspan run -n RANKS secret          prints "PID DESCRIPTOR ADDRESS", and waits for the end of its input
 *     secret PID DESCRIPTOR ADDRESS        prints the routes that are open to it
 */
#include "checks.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SECRET UINT64_C(0x5ec2e75ec2e7)

static void hold(void)
{
    long descriptor = number_argument(getenv("FARSPAN_JOB_FD"));
    void *word;
    MUST(farspan_init());
    MUST(farspan_heap_alloc(sizeof(uint64_t), &word));
    *(uint64_t *)word = SECRET;
    if (farspan_rank() == 0) {
        printf("%d %ld %ld\n", getpid(), descriptor, (long)(uintptr_t)word);
        fflush(stdout);
        while (getchar() != EOF)
            ;
    }
    MUST(farspan_finalize());
}

static void try_routes(pid_t pid, int descriptor, long address)
{
    char path[64];
    uint64_t word = 0;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, descriptor);
    if (open(path, O_RDONLY) >= 0)
        puts("descriptor");
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    if (pread(open(path, O_RDONLY), &word, sizeof word, address) > 0 && word == SECRET)
        puts("memory");
    struct iovec here = {&word, sizeof word}, there = {(void *)(uintptr_t)address, sizeof word};
    if (process_vm_readv(pid, &here, 1, &there, 1, 0) > 0 && word == SECRET)
        puts("process_vm_readv");
    if (syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), descriptor, 0) >= 0)
        puts("pidfd_getfd");
}

int main(int argc, char **argv)
{
    CHECK(argc == 4 || getenv("FARSPAN_JOB_FD"));
    if (argc == 4)
        try_routes((pid_t)number_argument(argv[1]), (int)number_argument(argv[2]), number_argument(argv[3]));
    else
        hold();
    return 0;
}
