if(NOT FARSPAN_BUILD_TESTS)
    return()
endif()

function(add_hardening_program name)
    farspan_add_executable(test-hardening-${name} tests/hardening ${name} ${ARGN})
endfunction()

add_hardening_program(soak SOURCES soak/main.c soak/alone.c soak/joint.c LIBRARIES farspan Threads::Threads)
add_hardening_program(shortage SOURCES shortage.c LIBRARIES farspan-objects farspan-shortage)
add_hardening_program(survivor SOURCES survivor.c LIBRARIES farspan rt)
add_hardening_program(secret SOURCES secret.c LIBRARIES farspan)
add_hardening_program(deny-copies SOURCES deny_copies.c)
farspan_add_coarray_program(test-hardening-images tests/hardening/images images.f90)
