# Man pages, made from the programs' --help. The build tree has them in the same places as a prefix.
find_program(FARSPAN_AWK awk)
if(CMAKE_CROSSCOMPILING OR NOT FARSPAN_AWK)
    farspan_leave_out("the man pages" "making them needs awk, and programs that run on this machine")
    return()
endif()

add_custom_target(farspan-man-pages ALL)

# add_pages(FOLDER NAME...): makes NAME.1 from NAME.1.in, and installs it in FOLDER/man1.
function(add_pages folder)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE installed)
    file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${installed})
    cmake_path(SET built NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_bin}/man1)
    file(MAKE_DIRECTORY ${built})
    foreach(name IN LISTS ARGN)
        add_custom_command(OUTPUT ${built}/${name}.1
            COMMAND ${CMAKE_COMMAND} -E env BIN=$<TARGET_FILE_DIR:program-farspan> VERSION=${PROJECT_VERSION}
                    ${FARSPAN_AWK} -f ${CMAKE_CURRENT_SOURCE_DIR}/expand.awk ${CMAKE_CURRENT_SOURCE_DIR}/${name}.1.in
                    > ${name}.1
            COMMAND ${CMAKE_COMMAND} -E rename ${name}.1 ${built}/${name}.1
            DEPENDS ${name}.1.in expand.awk program-farspan program-farspan-match VERBATIM)
        target_sources(farspan-man-pages PRIVATE ${built}/${name}.1)
        install(FILES ${built}/${name}.1 DESTINATION ${folder}/man1)
    endforeach()
endfunction()

add_pages(${CMAKE_INSTALL_MANDIR} farspan farspan-match)
# Open MPI and OpenCoarrays have pages of these names. man looks here only while the commands' folder is on the PATH.
add_pages(${CMAKE_INSTALL_LIBEXECDIR}/farspan/share/man oshcc oshc++ oshrun caf cafrun)
