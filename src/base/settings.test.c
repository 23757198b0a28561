#include "base/settings.h"
#include "base/testing.h"

#include <stdlib.h>
#include <string.h>

static void sizes_are_read_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t bytes;
    } cases[] = {{"0", 0},           {"4096", 4096},    {"64k", 65536},   {" 64 MiB\r\n", 64 << 20}, {"64mb", 64 << 20},
                 {"1.5G", 3U << 29}, {"3.1M", 3250586}, {".5m", 1 << 19}, {"2T", (size_t)2 << 40},   {"7B", 7}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t bytes = 1;
        assert_true(fsp_parse_bytes(cases[i].text, &bytes));
        assert_int_equal(bytes, cases[i].bytes);
    }
}

static void malformed_numbers_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",    ".",   "M",   "-1",   "1,5G",
                                        "12x", "1 2", "1e3", "0x10", "99999999999999999999999"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_false(fsp_parse_bytes(texts[i], &(size_t){0}));
        assert_false(fsp_parse_count(texts[i], &(int){0}));
    }
    assert_false(fsp_parse_count("2147483648", &(int){0}));
    char tiny[400] = ".";
    memset(tiny + 1, '0', sizeof tiny - 3);
    tiny[sizeof tiny - 2] = '1';
    assert_false(fsp_parse_bytes(tiny, &(size_t){0})); /* And not 0, which means no cap. */
}

static void a_blank_setting_is_its_default_and_a_bad_one_is_named(void **state)
{
    (void)state;
    size_t value;
    setenv("FARSPAN_SPIN_US", " ", 1);
    assert_ok(fsp_setting_number(FSP_SETTING_SPIN_US, &value));
    assert_int_equal(value, 200);
    setenv("FARSPAN_SPIN_US", "7 ", 1);
    assert_ok(fsp_setting_number(FSP_SETTING_SPIN_US, &value));
    assert_int_equal(value, 7);
    setenv("FARSPAN_SPIN_US", "soon", 1);
    assert_fails(fsp_setting_number(FSP_SETTING_SPIN_US, &value), FARSPAN_ERR_ARG, "FARSPAN_SPIN_US is 'soon'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(malformed_numbers_are_refused),
        cmocka_unit_test(a_blank_setting_is_its_default_and_a_bad_one_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
