farspan_add_example(histogram SOURCES histogram.c LIBRARIES farspan-shmem)
