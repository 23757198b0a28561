foreach(suite collective env heap rma shared signal)
    farspan_add_unit_test(${suite}.test.c LIBRARIES farspan RANKS 1 2 3 4 9)
endforeach()
farspan_add_unit_test(atomic.test.c LIBRARIES farspan RANKS 1 2 3 4 9 LABELS threads)

if(FARSPAN_BUILD_TESTS)
    farspan_add_executable(test-runtime-scenarios tests scenarios SOURCES scenarios.c LIBRARIES farspan Threads::Threads)
endif()
