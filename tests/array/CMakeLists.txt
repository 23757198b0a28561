farspan_add_unit_test(suite.test.c SOURCES algorithms.c container.c refusals.c sorts.c trial.c
                      LIBRARIES farspan Threads::Threads RANKS 2 3 4)

if(FARSPAN_BUILD_TESTS)
    farspan_add_executable(test-array-scenarios tests array-scenarios SOURCES scenarios.c LIBRARIES farspan)
endif()
