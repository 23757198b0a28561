farspan_add_benchmark(match-single SOURCES single.c samples.c LIBRARIES Farspan::match)
farspan_add_benchmark(match-stream SOURCES stream.c samples.c LIBRARIES Farspan::match)
