#include "environment.h"

#include "base/testing.h"

#include <stdint.h>
#include <stdlib.h>

static size_t size_from(const char *text)
{
    size_t bytes = 1;
    setenv("SHMEM_SYMMETRIC_SIZE", text, 1);
    assert_ok(fsp_shmem_symmetric_size(&bytes));
    return bytes;
}

static void sizes_are_read_as_the_standard_says(void **state)
{
    (void)state;
    assert_int_equal(size_from("0"), 0);
    assert_int_equal(size_from("4097"), 4097);
    assert_int_equal(size_from("20m"), 20971520);
    assert_int_equal(size_from("3.1M"), 3250586);
    assert_int_equal(size_from(".5m"), 524288);
    assert_int_equal(size_from("20kk"), 20480);
    assert_int_equal(size_from("2GB"), (size_t)2 << 30);
    assert_int_equal(size_from("1t"), (size_t)1 << 40);
    assert_int_equal(size_from("1e6"), 1000000);
}

static void blanks_do_not_matter_and_vast_sizes_are_no_cap(void **state)
{
    (void)state;
    assert_int_equal(size_from(" 64 K\r\n"), 65536);
    assert_int_equal(size_from("64\r"), 64);
    assert_int_equal(size_from(" "), SIZE_MAX);
    assert_int_equal(size_from("99999999999T"), SIZE_MAX);
}

static void other_text_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const bad[] = {"m", ".", "-1", "12x", "1,5g", "1.2.3", "nan", "inf", "0x10", "lots"};
    for (size_t i = 0, bytes; i < sizeof bad / sizeof *bad; i++) {
        setenv("SHMEM_SYMMETRIC_SIZE", bad[i], 1);
        assert_int_equal(fsp_shmem_symmetric_size(&bytes), FARSPAN_ERR_ARG);
        assert_non_null(strstr(farspan_last_error(), "SHMEM_SYMMETRIC_SIZE is '"));
    }
}

static void the_deprecated_name_yields_to_the_new_one(void **state)
{
    (void)state;
    size_t bytes = 0;
    setenv("SMA_SYMMETRIC_SIZE", "1k", 1);
    assert_int_equal(size_from("2k"), 2048);
    unsetenv("SHMEM_SYMMETRIC_SIZE");
    assert_ok(fsp_shmem_symmetric_size(&bytes));
    assert_int_equal(bytes, 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_the_standard_says),
        cmocka_unit_test(blanks_do_not_matter_and_vast_sizes_are_no_cap),
        cmocka_unit_test(other_text_is_refused_by_name),
        cmocka_unit_test(the_deprecated_name_yields_to_the_new_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
