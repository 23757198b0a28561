farspan_add_coarray_program(bench-coarray bench/coarray coarray.f90)
