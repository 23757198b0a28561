/* These run in order, in a process that has no context yet. */
#include "suite.h"

static farspan_backend vendor(void)
{
    farspan_device_info info;
    OK(farspan_device_query(0, &info));
    return info.backend;
}

static farspan_ownership ownership(void)
{
    farspan_backend_info info;
    OK(farspan_backend_query(vendor(), &info));
    CHECK(info.present);
    return info.ownership;
}

static void use_and_finalise(void)
{
    void *block;
    OK(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, 0, 8, &block));
    OK(farspan_memory_free(block));
    OK(farspan_finalize());
}

static void nothing_is_adopted_before_it_runs(void)
{
    if (vendor() == FARSPAN_BACKEND_HIP) {
        skip("a program that links HIP is taken to have started it");
        return;
    }
    OK(farspan_backend_configure(vendor(), FARSPAN_ADOPTED));
    FAILS(farspan_init(), FARSPAN_ERR_UNSUPPORTED, "is to be adopted");
}

static void an_owned_context_ends_with_the_job_unless_it_holds_memory(void)
{
    OK(farspan_backend_configure(vendor(), FARSPAN_OWNED));
    OK(farspan_init());
    CHECK(ownership() == FARSPAN_OWNED);
    void *kept;
    OK(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, 0, 4, &kept));
    OK(farspan_memory_copy(kept, "kept", 4));
    use_and_finalise();
    CHECK(holds(kept, "kept", 4));
    OK(farspan_memory_free(kept));
    OK(farspan_init());
    use_and_finalise();
#ifdef FSP_MOCK
    CHECK(mock_take_record().resets == 1);
#endif
}

static void a_request_that_outlasts_the_job_gives_back_what_it_holds(void)
{
    enum { LONG = 3 << 20 };
    void *block;
    farspan_request *requests[2];
    OK(farspan_init());
    OK(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, 0, LONG, &block));
    OK(farspan_receive_start(farspan_team_world(), 0, 0, block, 8, &requests[0]));
    OK(farspan_send_start(farspan_team_world(), 0, 1, block, LONG, FARSPAN_SEND_STANDARD, &requests[1]));
    OK(farspan_finalize());
    FAILS(farspan_request_wait_all(requests, 2, NULL), FARSPAN_ERR_NOT_INITIALIZED, "not finished");
    OK(farspan_memory_free(block));
    OK(farspan_init());
    use_and_finalise();
#ifdef FSP_MOCK
    CHECK(mock_take_record().resets == 1); /* The context is still owned, and a stream or a block would keep it. */
#endif
}

static void an_adopted_context_is_never_destroyed(void)
{
    native_use_device(0);
    void *own = native_alloc(4);
    for (farspan_ownership wish = FARSPAN_OPTIONAL; wish <= FARSPAN_ADOPTED; wish += FARSPAN_ADOPTED) {
        OK(farspan_backend_configure(vendor(), wish));
        OK(farspan_init());
        CHECK(ownership() == FARSPAN_ADOPTED);
        OK(farspan_memory_copy(own, "mine", 4));
        use_and_finalise();
        CHECK(holds(own, "mine", 4));
    }
    CHECK(native_free(own));
}

static void a_disabled_nccl_is_not_used(void)
{
    OK(farspan_backend_configure(FARSPAN_BACKEND_NCCL, FARSPAN_DISABLED));
    OK(farspan_init());
    farspan_executor *on;
    farspan_team *team;
    OK(farspan_executor_create_device(0, &on));
    OK(farspan_team_create_on(farspan_team_world(), on, &team));
    CHECK(!farspan_team_nccl(team));
    OK(farspan_team_destroy(team));
    FAILS(farspan_team_adopt_nccl(farspan_team_world(), on, &team, &team), FARSPAN_ERR_UNSUPPORTED,
          "NCCL cannot be used");
    farspan_executor_destroy(on);
    OK(farspan_finalize());
}

const struct test ownership_tests[] = {TEST(nothing_is_adopted_before_it_runs),
                                       TEST(an_owned_context_ends_with_the_job_unless_it_holds_memory),
                                       TEST(a_request_that_outlasts_the_job_gives_back_what_it_holds),
                                       TEST(an_adopted_context_is_never_destroyed),
                                       TEST(a_disabled_nccl_is_not_used),
                                       {0}};
