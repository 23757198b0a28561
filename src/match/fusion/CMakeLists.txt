target_sources(farspan_match_objects PRIVATE fuse.c piece.c store.c walk.c)
