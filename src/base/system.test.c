/* Memory limits, read from a mock of /proc and /sys. */
#include "base/system.h"
#include "base/testing.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char root[64];

static void write_file(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int make_root(void **state)
{
    (void)state;
    strcpy(root, "/tmp/farspan-test-XXXXXX");
    if (!mkdtemp(root))
        return -1;
    write_file("proc/meminfo", "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable:    1000 kB\n");
    return 0;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void with_no_limit_the_machine_decides(void **state)
{
    (void)state;
    write_file("proc/self/cgroup", "4:memory:/\n0::/\n");
    write_file("sys/fs/cgroup/memory.max", "max\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(fsp_available_memory(root), 1024000);
}

static void an_ancestor_can_be_the_tightest_and_its_cache_is_free(void **state)
{
    (void)state;
    write_file("proc/self/cgroup", "0::/job/step\n");
    write_file("sys/fs/cgroup/job/step/memory.max", "900000\n");
    write_file("sys/fs/cgroup/job/memory.max", "500000\n");
    write_file("sys/fs/cgroup/job/memory.current", "400000\n");
    write_file("sys/fs/cgroup/job/memory.stat", "anon 9\ninactive_file 20000\nactive_file 3000\n");
    assert_int_equal(fsp_available_memory(root), 123000);
}

static void a_version_1_container_sees_its_limit_at_the_mount(void **state)
{
    (void)state;
    write_file("proc/self/cgroup", "5:cpu:/elsewhere\n4:memory:/docker/1234\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    write_file("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    assert_int_equal(fsp_available_memory(root), 4000);
    write_file("sys/fs/cgroup/memory/memory.usage_in_bytes", "6000\n");
    assert_int_equal(fsp_available_memory(root), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(with_no_limit_the_machine_decides, make_root, remove_root),
        cmocka_unit_test_setup_teardown(an_ancestor_can_be_the_tightest_and_its_cache_is_free, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_version_1_container_sees_its_limit_at_the_mount, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
