farspan_add_benchmark(array SOURCES array.c LIBRARIES farspan)
