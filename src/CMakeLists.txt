# libfarspan. Its objects are a library of their own so that unit tests and the launcher can reach hidden symbols.
add_library(farspan-objects OBJECT
    base/status.c
)
target_include_directories(farspan-objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(farspan-objects PUBLIC Threads::Threads)

add_library(farspan SHARED $<TARGET_OBJECTS:farspan-objects>)
target_link_libraries(farspan PRIVATE Threads::Threads)
farspan_export_library(farspan farspan)

farspan_add_unit_test(base/status.test.c LIBRARIES farspan-objects LABELS threads)
