target_sources(farspan_match_objects PRIVATE answer.c deal.c decoder.c family.c paths.c single.c spread.c stream.c
                                             tile.c worker.c)

farspan_add_unit_test(decoder.test.c LIBRARIES farspan_match_objects)
farspan_add_unit_test(stream.test.c LIBRARIES farspan_match_objects)
farspan_add_unit_test(threads.test.c LIBRARIES farspan_match_objects LABELS threads)
farspan_add_unit_test(failure.test.c RANKS 3 LIBRARIES farspan_match_objects farspan-shortage)
