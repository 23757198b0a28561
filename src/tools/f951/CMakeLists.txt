# It stands beside farspan.mod, and gfortran finds it there through -B.
farspan_add_executable(farspan-f951 lib/farspan/fortran f951
    SOURCES assembly.c calls.c designator.c dump.c f951.c source.c statements.c LIBRARIES farspan-objects)
set_target_properties(farspan-f951 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/farspan/fortran)
install(TARGETS farspan-f951 DESTINATION ${CMAKE_INSTALL_LIBDIR}/farspan/fortran)
