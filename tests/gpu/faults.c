/* A kernel's fault spoils its process's context for good, so this runs in a job of its own. */
#include "suite.h"

#include <string.h>

static void a_fault_has_the_vendors_text_and_hangs_nobody(void)
{
    if (strcmp(native_name, "hip") == 0) {
        skip("HIP ends a process whose kernel faults");
        return;
    }
    farspan_executor *on;
    farspan_team *team;
    void *data, *more;
    bool finished;
    OK(farspan_init());
    rank = farspan_rank();
    ranks = farspan_size();
    OK(farspan_device_choose(farspan_team_world(), &device, NULL));
    OK(farspan_executor_create_device(device, &on));
    OK(farspan_team_create_on(farspan_team_world(), on, &team));
    OK(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, device, 8, &data));
    if (rank == 0) {
        OK(farspan_executor_launch(on, native_launch_stray, NULL));
        FAILS(farspan_executor_wait(on), FARSPAN_ERR_DEVICE, "illegal memory access");
        FAILS(farspan_executor_test(on, &finished), FARSPAN_ERR_DEVICE, "illegal memory access");
        FAILS(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, device, 8, &more), FARSPAN_ERR_DEVICE,
              "illegal memory access");
    }
    FAILS(farspan_allreduce(team, data, data, 1, FARSPAN_U64, FARSPAN_SUM), FARSPAN_ERR_DEVICE, "");
    FAILS(farspan_allreduce(farspan_team_world(), data, data, 1, FARSPAN_U64, FARSPAN_SUM), FARSPAN_ERR_DEVICE,
          "illegal memory access");
    (void)farspan_team_destroy(team);
    (void)farspan_memory_free(data);
    farspan_executor_destroy(on);
    OK(farspan_finalize());
}

const struct test fault_tests[] = {TEST(a_fault_has_the_vendors_text_and_hangs_nobody), {0}};
