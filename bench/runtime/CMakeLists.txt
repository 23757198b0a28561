farspan_add_benchmark(executor SOURCES executor.c measure.c LIBRARIES farspan)
farspan_add_benchmark(runtime SOURCES runtime.c measure.c LIBRARIES farspan)
