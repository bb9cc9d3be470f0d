# hitstream_add_plugin(NAME SOURCES file... [CUDA_SOURCES file...])
#
# Makes the target NAME, which builds the plugin NAME.so. The CUDA sources are compiled only if Hitstream has its CUDA
# backend.
function(hitstream_add_plugin name)
  cmake_parse_arguments(arg "" "" "SOURCES;CUDA_SOURCES" ${ARGN})
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "Usage: hitstream_add_plugin(NAME SOURCES file... [CUDA_SOURCES file...])")
  endif()
  add_library(${name} MODULE ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE Hitstream::framework Hitstream::pixel)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  if(NOT HITSTREAM_WITH_CUDA OR NOT arg_CUDA_SOURCES)
    return()
  endif()
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "This Hitstream has the CUDA backend, so the kernels of ${name} need nvcc. Set CUDACXX.")
  endif()
  target_sources(${name} PRIVATE ${arg_CUDA_SOURCES})
  # Kernels must be registered with the copy of the runtime that Hitstream launches them through.
  set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON CUDA_RUNTIME_LIBRARY Shared)
endfunction()
