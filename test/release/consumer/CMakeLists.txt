# Code that was written for release 0.1, and must build against every later installed copy. plugin/ and embedding/ are
# that release's examples, byte for byte.
cmake_minimum_required(VERSION 3.25)
project(Released LANGUAGES CXX)
find_package(Hitstream 0.1 REQUIRED)
find_package(hwy REQUIRED)

add_subdirectory(plugin)
add_subdirectory(embedding)

# Each section of these files is compiled alone.
foreach(file Uses.cpp Uses.cu)
  cmake_path(GET file EXTENSION extension)
  file(STRINGS ${file} sections REGEX "^#ifdef ")
  list(TRANSFORM sections REPLACE "^#ifdef " "")
  foreach(section IN LISTS sections)
    file(CONFIGURE OUTPUT ${section}${extension}
      CONTENT "#define ${section}\n#define USE use_${section}\n#include \"${PROJECT_SOURCE_DIR}/${file}\"\n")
    list(APPEND sources${extension} ${PROJECT_BINARY_DIR}/${section}${extension})
  endforeach()
endforeach()
hitstream_add_plugin(uses SOURCES ${sources.cpp} CUDA_SOURCES ${sources.cu})
target_link_libraries(uses PRIVATE hwy::hwy)
