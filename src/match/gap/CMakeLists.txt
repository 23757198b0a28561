target_sources(farspan_match_objects PRIVATE finder.c measure.c)

farspan_add_unit_test(gap.test.c LIBRARIES farspan_match_objects LABELS threads)
