# A toolchain file: Debian's cross compiler for AArch64, with its :arm64 libraries, and qemu-user to run the tests.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/aarch64-linux-gnu/pkgconfig)

# Otherwise these would be found for the building machine.
foreach(option WITH_OPENMPI WITH_MPICH WITH_OSHMEM WITH_CUDA WITH_HIP BUILD_PYTHON)
    set(FARSPAN_${option} OFF CACHE BOOL "")
endforeach()
set(FARSPAN_GFORTRAN OFF CACHE FILEPATH "")
