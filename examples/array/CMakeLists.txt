farspan_add_example(heat SOURCES heat.c LIBRARIES farspan)
farspan_add_example(pi SOURCES pi.c LIBRARIES farspan)
