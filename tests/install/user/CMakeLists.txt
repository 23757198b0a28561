# A user's project. It takes Farspan from the git repository at FARSPAN_URL, or else finds an installation.
cmake_minimum_required(VERSION 3.21)
project(User C Fortran)

if(FARSPAN_URL)
    include(FetchContent)
    FetchContent_Declare(Farspan GIT_REPOSITORY ${FARSPAN_URL} GIT_TAG main)
    FetchContent_MakeAvailable(Farspan)
else()
    find_package(Farspan 0.1 REQUIRED)
endif()

add_executable(sum-farspan sum.c)
add_executable(sum-shmem sum_shmem.c)
add_executable(sum-coarray sum.f90)
add_executable(sum-match sum_match.c)

enable_testing()
foreach(library farspan shmem coarray match)
    target_link_libraries(sum-${library} Farspan::${library})
    add_test(NAME ${library} COMMAND Farspan::program-farspan run -n 3 $<TARGET_FILE:sum-${library}>)
    set_tests_properties(${library} PROPERTIES PASS_REGULAR_EXPRESSION "^6\n$" TIMEOUT 60)
endforeach()
