target_sources(farspan_match_objects PRIVATE bits.c grow.c guard.c vec.c)
