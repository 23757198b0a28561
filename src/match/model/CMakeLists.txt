target_sources(farspan_match_objects PRIVATE coordinates.c model.c parse.c read.c resize.c scan.c table.c)

farspan_add_unit_test(parse.test.c LIBRARIES farspan_match_objects)
