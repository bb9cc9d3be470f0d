# The examples as part of Hitstream's own build, in lib/examples, where no job loads them unasked. Each of the two
# directories is also a project by itself.
include(${PROJECT_SOURCE_DIR}/cmake/AddPlugin.cmake)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/examples)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/examples)
set(CMAKE_BUILD_RPATH "$ORIGIN/..")
add_subdirectory(plugin)
add_subdirectory(embedding)
