farspan_add_coarray_program(example-train examples/train train.f90)
