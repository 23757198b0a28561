foreach(example cas_lock counter primes put_get ring send_modes shared_data workers)
    farspan_add_example(${example} SOURCES ${example}.c LIBRARIES farspan)
endforeach()
