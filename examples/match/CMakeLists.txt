farspan_add_example(match-batch SOURCES batch.c LIBRARIES Farspan::match)
farspan_add_example(match-stream SOURCES stream.c LIBRARIES Farspan::match)
