target_sources(farspan_match_objects PRIVATE dual.c network.c primal.c search.c verify.c)

farspan_add_unit_test(verify.test.c LIBRARIES farspan_match_objects)
