#include "base/testing.h"

#include "base/numa.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void shell(const char *root, const char *script)
{
    char command[PATH_MAX];
    snprintf(command, sizeof command, "mkdir -p %s/sys/devices/system/node && cd %s/sys/devices/system/node && %s",
             root, root, script);
    assert_int_equal(system(command), 0);
}

static void the_home_is_the_domain_with_all_our_cpus_on_a_mock_machine(void **state)
{
    (void)state;
    char root[] = "/tmp/farspan-test-XXXXXX", removal[64];
    assert_non_null(mkdtemp(root));
    assert_false(fsp_numa_is_split(root));
    shell(root, "echo 0,2-3 > has_memory && mkdir node0 node2 && echo 8190-8191 > node0/cpulist && echo 0,1-8189 > "
                "node2/cpulist");
    assert_true(fsp_numa_is_split(root));
    assert_int_equal(fsp_numa_home(root), 2);
    shell(root, "echo > node2/cpulist");
    assert_int_equal(fsp_numa_home(root), -1);
    snprintf(removal, sizeof removal, "rm -r %s", root);
    shell(root, removal);
}

static void the_kernel_takes_both_placements(void **state)
{
    (void)state;
    int mode, home = fsp_numa_home("");
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (home < 0 || syscall(SYS_get_mempolicy, &mode, NULL, 0, page, MPOL_F_ADDR) != 0) {
        print_message("this process has no one NUMA domain, or may not ask for a policy\n");
        skip();
    }
    for (int i = 0; i < 2; i++) {
        fsp_numa_place(page, 4096, i ? home : -1);
        assert_int_equal(syscall(SYS_get_mempolicy, &mode, NULL, 0, page, MPOL_F_ADDR), 0);
        assert_int_equal(mode, i ? MPOL_PREFERRED : MPOL_INTERLEAVE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_home_is_the_domain_with_all_our_cpus_on_a_mock_machine),
        cmocka_unit_test(the_kernel_takes_both_placements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
