# Never built: it gives the linter the flags of the user's programs.
add_library(user-programs OBJECT EXCLUDE_FROM_ALL user/sum.c user/sum_match.c user/sum_shmem.c)
target_link_libraries(user-programs PRIVATE farspan-shmem)
