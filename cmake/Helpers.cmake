# One function for each kind of target.

# farspan_leave_out(PART REASON): records a part that is not built, for the list that `make` ends with.
function(farspan_leave_out part reason)
    set_property(GLOBAL APPEND PROPERTY FARSPAN_LEFT_OUT "Left out ${part}: ${reason}.\n")
endfunction()

function(farspan_report_left_out)
    get_property(lines GLOBAL PROPERTY FARSPAN_LEFT_OUT)
    string(JOIN "" text ${lines})
    file(WRITE ${PROJECT_BINARY_DIR}/left-out.txt "${text}")
    if(text)
        message(STATUS "${text}")
    endif()
endfunction()

# farspan_find_optional(NAME MODULE PART): finds a pkg-config module as PkgConfig::NAME, or leaves PART out.
macro(farspan_find_optional name module part)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${module})
    endif()
    if(NOT TARGET PkgConfig::${name})
        farspan_leave_out("${part}" "pkg-config did not find ${module}")
    endif()
endmacro()

# farspan_add_folders(PATTERN...): adds each folder that matches and has a CMakeLists.txt, once. Their objects stay out
# of bench/, examples/ and tests/, where a folder could take a program's name.
function(farspan_add_folders)
    set(folders "")
    foreach(pattern IN LISTS ARGN)
        file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern}/CMakeLists.txt)
        list(TRANSFORM lists REPLACE /CMakeLists.txt "")
        list(APPEND folders ${lists})
    endforeach()
    list(REMOVE_DUPLICATES folders)
    foreach(folder IN LISTS folders)
        add_subdirectory(${folder} objects/${folder})
    endforeach()
endfunction()

# farspan_export_library(TARGET NAME): versions a shared library and installs it as Farspan::NAME.
function(farspan_export_library target name)
    add_library(Farspan::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_options(${target} PRIVATE LINKER:-z,nodelete) # Exit handlers and threads outlive dlclose().
    install(TARGETS ${target} EXPORT FarspanTargets)
    set_property(GLOBAL APPEND PROPERTY FARSPAN_LIBRARIES ${target})
endfunction()

# farspan_add_wrappers(NAME...): the scripts commands/NAME.in, in a folder of their own so that they shadow no vendor's.
function(farspan_add_wrappers)
    set(installed ${CMAKE_INSTALL_FULL_LIBEXECDIR}/farspan/bin)
    file(RELATIVE_PATH to_bin ${installed} ${CMAKE_INSTALL_FULL_BINDIR})
    file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${installed})
    cmake_path(SET built NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_bin})
    foreach(name IN LISTS ARGN)
        configure_file(commands/${name}.in ${built}/${name} @ONLY)
        install(PROGRAMS ${built}/${name} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/farspan/bin)
    endforeach()
endfunction()

function(farspan_add_executable target folder name)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${target} ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} BUILD_WITH_INSTALL_RPATH OFF
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

# farspan_add_program(NAME SOURCES ... LIBRARIES ...): bin/NAME, installed. The target is program-NAME, and
# users know it as Farspan::program-NAME.
function(farspan_add_program name)
    farspan_add_executable(program-${name} bin ${name} ${ARGN})
    add_executable(Farspan::program-${name} ALIAS program-${name})
    set_target_properties(program-${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS program-${name} EXPORT FarspanTargets)
endfunction()

# farspan_add_example(NAME SOURCES ... LIBRARIES ...): examples/NAME. The target is example-NAME.
function(farspan_add_example name)
    farspan_add_executable(example-${name} examples ${name} ${ARGN})
endfunction()

# farspan_add_benchmark(NAME SOURCES ... LIBRARIES ...): bench/NAME. The target is bench-NAME.
function(farspan_add_benchmark name)
    farspan_add_executable(bench-${name} bench ${name} ${ARGN})
endfunction()

# farspan_add_unit_test(x.test.c [SOURCES ...] [LIBRARIES ...] [LABELS ...] [RANKS ...]): a cmocka program, run by ctest.
# Target and test are named for the path: src/base/status.test.c is test-base-status, built as tests/test-base-status.
# To reach hidden symbols, name an object or static library in LIBRARIES. The label `threads` also runs the test
# under ThreadSanitizer. It runs with no launcher, and as a job of each size in RANKS. Does nothing without cmocka.
function(farspan_add_unit_test source)
    if(NOT TARGET PkgConfig::CMOCKA)
        return()
    endif()
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS;RANKS")
    get_filename_component(path ${source} ABSOLUTE)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${path})
    string(REGEX REPLACE "^(src|tests)/(.*)\\.test\\.c$" "test-\\2" name ${path})
    string(REPLACE "/" "-" name ${name})
    farspan_add_executable(${name} tests ${name} SOURCES ${source} ${arg_SOURCES}
                           LIBRARIES ${arg_LIBRARIES} PkgConfig::CMOCKA)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS "unit;${arg_LABELS}")
    foreach(ranks IN LISTS arg_RANKS)
        add_dependencies(${name} program-farspan)
        add_test(NAME ${name}-n${ranks} COMMAND program-farspan run -n ${ranks} --tag-output $<TARGET_FILE:${name}>)
        # A failed assertion must end the job: the rank would otherwise skip collectives that the others wait in.
        set_tests_properties(${name}-n${ranks} PROPERTIES TIMEOUT 300 LABELS "job;${arg_LABELS}"
                                                          ENVIRONMENT CMOCKA_TEST_ABORT=1)
    endforeach()
    if("threads" IN_LIST arg_LABELS)
        add_dependencies(thread-tests ${name})
    endif()
endfunction()

# Everything that the tests labelled `threads` need: all that the ThreadSanitizer tree builds.
add_custom_target(thread-tests)
