farspan_add_benchmark(openshmem SOURCES openshmem.c LIBRARIES farspan-shmem)
