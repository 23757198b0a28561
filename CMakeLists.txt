cmake_minimum_required(VERSION 3.20)
project(Farspan VERSION 0.1.0 LANGUAGES C DESCRIPTION "One-sided communication between the processes of a job")

if(PROJECT_SOURCE_DIR STREQUAL PROJECT_BINARY_DIR)
    message(FATAL_ERROR "Build in a folder of its own: run `make`, or `cmake -B build`.")
endif()

option(FARSPAN_BUILD_TESTS "Build the tests, when cmocka is found" ON)
option(FARSPAN_WITH_HWLOC "Let the launcher bind ranks to cores, when hwloc is found" ON)
option(FARSPAN_WERROR "Treat compiler warnings as errors" OFF)
set(FARSPAN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Libraries, below the prefix")
include(GNUInstallDirs)
include(BuildSettings)
include(Helpers)

find_package(PkgConfig)
find_package(Threads REQUIRED)

enable_testing()
if(FARSPAN_BUILD_TESTS)
    farspan_find_optional(CMOCKA cmocka "the C tests")
endif()

add_subdirectory(src)
add_subdirectory(src/array)
add_subdirectory(src/openshmem)
add_subdirectory(src/coarray)
foreach(folder src/match src/tools/farspan src/tools/match examples/runtime examples/match bench/runtime bench/match
               tests/runtime tests/match python examples/openshmem bench/openshmem tests/openshmem
               examples/coarray bench/coarray
               examples/array bench/array tests/array
               examples/cluster bench/cluster tests/cluster
               src/exec/gpu/vendor examples/gpu bench/gpu tests/gpu)
    file(GLOB present CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
    if(present)
        # Objects stay out of bench/, examples/ and tests/, where a folder could take a program's name.
        string(REGEX REPLACE "^(bench|examples|tests|python)" "objects/\\1" objects ${folder})
        add_subdirectory(${folder} ${objects})
    endif()
endforeach()

include(Install)
farspan_report_left_out()
