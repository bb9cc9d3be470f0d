# Languages, compiler flags and the layout of the build tree.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The presets compile each target's sources together, since most of the time goes into the headers that they share.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)

# bin/, lib/ and lib/hitstream/ refer to each other by relative paths, so the tree can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Headers are included as hitstream/LAYER/NAME.h, here as in an installed copy.
set(HITSTREAM_INCLUDE_ROOT ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${HITSTREAM_INCLUDE_ROOT})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${HITSTREAM_INCLUDE_ROOT}/hitstream SYMBOLIC)

set(gpu_architectures 75-real 80-real 86-real 89-real 90)
if(HITSTREAM_THIS_MACHINE)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" capabilities "${capabilities}")
  list(TRANSFORM capabilities REPLACE "[.\n]" "")
  set(gpu_architectures)
  foreach(capability IN LISTS capabilities)
    if(capability GREATER 90)
      # The toolkit may not know it, but the driver compiles PTX.
      list(APPEND gpu_architectures 90-virtual)
    elseif(capability GREATER_EQUAL 75)
      list(APPEND gpu_architectures ${capability}-real)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES gpu_architectures)
  if(NOT gpu_architectures)
    message(STATUS "Hitstream: nvidia-smi shows no GPU of sm_75 or later; scripts/build.sh builds for other machines")
  endif()
endif()

set(HITSTREAM_WITH_CUDA OFF)
if(HITSTREAM_CUDA AND gpu_architectures)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(HITSTREAM_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
    if(HITSTREAM_NVCC)
      set(CMAKE_CUDA_COMPILER ${HITSTREAM_NVCC} CACHE FILEPATH "CUDA compiler")
    endif()
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
    set(HITSTREAM_WITH_CUDA ON)
  endif()
endif()

if(HITSTREAM_WITH_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS} AND NOT HITSTREAM_THIS_MACHINE)
    set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS} CACHE STRING "GPU architectures")
  elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # Not cached, so that it follows HITSTREAM_THIS_MACHINE.
    set(CMAKE_CUDA_ARCHITECTURES ${gpu_architectures})
  endif()
  # Every plugin registers its kernels with the same copy of the runtime.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    # The CMake of Debian 12 does not know nvcc's flag for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  find_package(CUDAToolkit 12 REQUIRED)

  # A copy of the runtime beside our libraries lets a moved build run where only the driver is installed.
  file(REAL_PATH ${CUDA_cudart_LIBRARY} cudart)
  configure_file(${cudart} ${PROJECT_BINARY_DIR}/lib/libcudart.so.${CUDAToolkit_VERSION_MAJOR} COPYONLY)

  # 3189 remarks on every line that starts with the word "module", which here means a detector module.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--diag-suppress=3189;-Xcompiler=-Wall,-Wextra>")
  if(HITSTREAM_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
  endif()
  message(STATUS "Hitstream: CUDA and CPU backends, for the GPUs ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Hitstream: CPU backend only")
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-fno-semantic-interposition>")
# In a unity build GCC takes the sources for headers, where a member of a local type would be a mistake.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(HITSTREAM_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()
if(HITSTREAM_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${HITSTREAM_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${HITSTREAM_SANITIZE})
  # Under a sanitizer GCC gives this warning for sound code, such as its own <regex>. The release build keeps it.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
endif()
