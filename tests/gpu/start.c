/* A program that has named no vendor, and has asked Farspan nothing about devices. */
#include "suite.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_named(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return strstr(object->dlpi_name, name) != NULL;
}

/* Otherwise the program's own device memory would be taken for the host's. */
static void initialising_loads_the_module_of_the_programs_vendor(void)
{
    char module[32];
    snprintf(module, sizeof module, "/gpu-%s.so", native_name);
    unsetenv("FARSPAN_GPU");
    CHECK(!dl_iterate_phdr(is_named, module));
    OK(farspan_init());
    CHECK(dl_iterate_phdr(is_named, module));
    OK(farspan_finalize());
}

const struct test start_tests[] = {TEST(initialising_loads_the_module_of_the_programs_vendor), {0}};
