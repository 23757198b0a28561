/* A module on a machine that has no device for it. Any that the machine does have are hidden. */
#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static farspan_backend vendor(void)
{
    return strcmp(native_name, "hip") == 0 ? FARSPAN_BACKEND_HIP : FARSPAN_BACKEND_CUDA;
}

static void the_module_loads_and_says_why_it_has_no_device(void)
{
    int count = -1;
    OK(farspan_device_count(&count));
    CHECK(count == 0);
    farspan_backend_info info;
    OK(farspan_backend_query(vendor(), &info));
    puts(info.reason);
    CHECK(!info.present && strstr(info.reason, " has no device: "));
    OK(farspan_backend_query(FARSPAN_BACKEND_NCCL, &info));
    puts(info.reason);
    CHECK(!info.present);
#ifdef FSP_WITH_NCCL
    CHECK(strncmp(info.reason, "NCCL 2.", 7) == 0);
#endif
}

static void asking_for_a_device_gives_that_reason(void)
{
    void *block;
    farspan_executor *on;
    farspan_event *event;
    FAILS(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, 0, 8, &block), FARSPAN_ERR_UNSUPPORTED, " has no device: ");
    FAILS(farspan_memory_alloc(FARSPAN_SPACE_MANAGED, 0, 8, &block), FARSPAN_ERR_UNSUPPORTED, "there is no GPU");
    FAILS(farspan_executor_create_device(0, &on), FARSPAN_ERR_UNSUPPORTED, "there is no GPU");
    FAILS(farspan_event_create(0, &event), FARSPAN_ERR_UNSUPPORTED, "there is no GPU");
    OK(farspan_backend_configure(vendor(), FARSPAN_OWNED));
    FAILS(farspan_init(), FARSPAN_ERR_UNSUPPORTED, " has no device: ");
    OK(farspan_backend_configure(vendor(), FARSPAN_OPTIONAL));
}

static long locked_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmLck:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

static void pinned_memory_is_locked(void)
{
#ifdef FSP_SANITIZED
    skip("the sanitizers make mlock() do nothing");
    return;
#endif
    long before = locked_kib();
    void *block;
    OK(farspan_memory_alloc(FARSPAN_SPACE_PINNED, 0, 64 << 10, &block));
    CHECK(locked_kib() == before + 64);
    OK(farspan_memory_free(block));
    CHECK(locked_kib() == before);
}

static void the_same_program_runs_on_the_host(void)
{
    int first, count;
    farspan_executor *on;
    farspan_team *team;
    farspan_event *event;
    OK(farspan_init());
    OK(farspan_device_choose(farspan_team_world(), &first, &count));
    CHECK(first == FARSPAN_NO_DEVICE && count == 0);
    OK(farspan_executor_create_device(first, &on));
    OK(farspan_team_create_on(farspan_team_world(), on, &team));
    OK(farspan_event_create(first, &event));
    int32_t *data = allocate(FARSPAN_SPACE_PINNED, 2 * sizeof *data);
    OK(farspan_memory_set_on(on, data, 1, sizeof *data));
    OK(farspan_memory_prefetch(on, data, sizeof *data, first));
    OK(farspan_allreduce(team, data, data + 1, 1, FARSPAN_I32, FARSPAN_SUM));
    OK(farspan_event_record(event, on));
    OK(farspan_event_wait(event));
    CHECK(data[1] == 0x01010101 && !farspan_team_nccl(team));
    FAILS(farspan_executor_launch(on, native_add, NULL), FARSPAN_ERR_UNSUPPORTED, "on the host");
    farspan_event_destroy(event);
    OK(farspan_team_destroy(team));
    farspan_executor_destroy(on);
    OK(farspan_finalize());
}

const struct test absence_tests[] = {TEST(the_module_loads_and_says_why_it_has_no_device),
                                     TEST(asking_for_a_device_gives_that_reason),
                                     TEST(pinned_memory_is_locked),
                                     TEST(the_same_program_runs_on_the_host),
                                     {0}};
