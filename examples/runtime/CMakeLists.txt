farspan_add_example(primes SOURCES primes.c LIBRARIES farspan)
farspan_add_example(ring SOURCES ring.c LIBRARIES farspan)
