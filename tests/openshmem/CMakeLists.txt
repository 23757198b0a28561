farspan_add_unit_test(suite.test.c SOURCES atomics.c collectives.c memory.c teams.c transfers.c waits.c
                      LIBRARIES farspan-shmem Threads::Threads ${CMAKE_DL_LIBS} RANKS 2 5)

if(FARSPAN_BUILD_TESTS)
    farspan_add_executable(test-openshmem-scenarios tests openshmem-scenarios SOURCES scenarios.c
                           LIBRARIES farspan-shmem)
endif()
