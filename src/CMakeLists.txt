# libfarspan. Its objects are a library of their own so that unit tests and the launcher can reach hidden symbols.
add_library(farspan-objects OBJECT
    base/event.c
    base/settings.c
    base/status.c
    base/system.c
    exec/executor.c
    exec/loop.c
    exec/reduce.c
    exec/task.c
    node/budget.c
    node/group.c
    node/node.c
    node/presence.c
    runtime/access.c
    runtime/arena.c
    runtime/atomic.c
    runtime/collective.c
    runtime/env.c
    runtime/heap.c
    runtime/launch.c
    runtime/rma.c
    runtime/shared.c
    runtime/signal.c
    runtime/team.c
)
target_include_directories(farspan-objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(farspan-objects PRIVATE FSP_VERSION="${PROJECT_VERSION}")
target_link_libraries(farspan-objects PUBLIC Threads::Threads)

add_library(farspan SHARED $<TARGET_OBJECTS:farspan-objects>)
target_link_libraries(farspan PRIVATE Threads::Threads)
farspan_export_library(farspan farspan)

farspan_add_unit_test(base/status.test.c LIBRARIES farspan-objects LABELS threads)
farspan_add_unit_test(base/event.test.c LIBRARIES farspan-objects LABELS threads)
farspan_add_unit_test(base/settings.test.c LIBRARIES farspan-objects)
farspan_add_unit_test(base/system.test.c LIBRARIES farspan-objects)
farspan_add_unit_test(exec/loop.test.c LIBRARIES farspan-objects LABELS threads)
farspan_add_unit_test(exec/reduce.test.c LIBRARIES farspan-objects LABELS threads)
farspan_add_unit_test(exec/task.test.c LIBRARIES farspan-objects LABELS threads)
farspan_add_unit_test(runtime/arena.test.c LIBRARIES farspan-objects)
