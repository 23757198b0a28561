target_sources(farspan_match_objects PRIVATE coordinates.c model.c parse.c read.c scan.c table.c vec.c)
