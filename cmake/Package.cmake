# CPack's tarball and Debian package.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME farspan)
set(CPACK_PACKAGE_CONTACT "The Farspan project")
set(CPACK_PACKAGE_DESCRIPTION
    "A runtime with a C API, OpenSHMEM and Fortran coarrays, and an exact\nmatching decoder for quantum error correction.")
set(CPACK_PACKAGE_FILE_NAME farspan-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)

find_program(FARSPAN_DPKG dpkg)
if(FARSPAN_DPKG AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND CPACK_GENERATOR DEB)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION science)
    # Not by dpkg-shlibdeps, which would require both MPIs and the GPU libraries for modules that most users never load.
    execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
    string(REGEX MATCH "[0-9.]+" glibc "${glibc}")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${glibc})")
    if(TARGET PkgConfig::HWLOC)
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libhwloc15")
    endif()
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, openmpi-bin | mpich")
endif()

include(CPack)
