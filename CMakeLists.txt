cmake_minimum_required(VERSION 3.25)
project(Hitstream VERSION 0.1.0 LANGUAGES CXX)

option(HITSTREAM_CUDA "Build the CUDA backend if nvcc is found" ON)
option(HITSTREAM_TESTS "Build the tests" ON)
option(HITSTREAM_WERROR "Treat warnings as errors" OFF)
set(HITSTREAM_SANITIZE "" CACHE STRING "Value of -fsanitize= for host code")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(hwy REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(src/base)
add_subdirectory(src/kernel)
add_subdirectory(src/pixel)
add_subdirectory(src/app)

if(HITSTREAM_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
