# The target `reference`: Doxygen turns the public headers into reference/html. Any warning is an error.
if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

find_package(Doxygen 1.9 QUIET)
find_package(Python QUIET COMPONENTS Interpreter)
if(NOT DOXYGEN_FOUND OR NOT Python_Interpreter_FOUND)
    add_custom_target(reference COMMAND ${CMAKE_COMMAND} -E echo "The reference needs Doxygen 1.9 and Python 3."
                                COMMAND ${CMAKE_COMMAND} -E false)
    return()
endif()

# Doxygen starts the filter twice for each header, which takes seconds through a version manager's shim.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.executable, end='')" OUTPUT_VARIABLE interpreter)
set(output ${PROJECT_BINARY_DIR}/reference)
configure_file(Doxyfile.in ${output}/Doxyfile @ONLY)
add_custom_target(reference
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${output}/html
    COMMAND Doxygen::doxygen Doxyfile
    COMMAND ${CMAKE_COMMAND} -E echo "The reference is ${output}/html/index.html"
    WORKING_DIRECTORY ${output} VERBATIM)
