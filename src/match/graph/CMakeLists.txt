target_sources(farspan_match_objects PRIVATE build.c graph.c layout.c live.c merge.c plan.c rounds.c rows.c)
