# Headers, the CMake package and the pkg-config files. Libraries and programs are installed where they are defined.
include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Farspan)
install(EXPORT FarspanTargets NAMESPACE Farspan:: FILE FarspanConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(FarspanConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/FarspanConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_property(targets GLOBAL PROPERTY FARSPAN_LIBRARIES)
foreach(target IN LISTS targets)
    get_target_property(library ${target} OUTPUT_NAME)
    if(NOT library)
        set(library ${target})
    endif()
    set(requires farspan)
    if(library STREQUAL farspan)
        set(requires "")
    endif()
    configure_file(${CMAKE_CURRENT_LIST_DIR}/library.pc.in ${library}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
