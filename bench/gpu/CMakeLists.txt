# Built only by `make bench-gpu`: it compiles CUB once more, and runs only on an NVIDIA GPU.
if(TARGET gpu-cuda)
    farspan_add_benchmark(gpu LIBRARIES farspan)
    farspan_compile_kernels(bench-gpu cuda gpu.cu)
    set_target_properties(bench-gpu PROPERTIES EXCLUDE_FROM_ALL ON LINKER_LANGUAGE C)
    add_dependencies(bench-gpu gpu-cuda)
else()
    add_custom_target(bench-gpu COMMAND ${CMAKE_COMMAND} -E echo "The GPU benchmark needs the CUDA module, which was left out."
                      COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
endif()
