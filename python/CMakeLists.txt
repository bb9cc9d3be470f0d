# The package hitstream, in share/hitstream/python of a build or an installed tree, and its extension. A wheel has the
# package at its top, and the installed tree in hitstream/prefix.

set(package_place share/hitstream/python/hitstream)
set(built_package ${PROJECT_BINARY_DIR}/${package_place})
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS hitstream/*.py hitstream/*.pyi hitstream/*.js hitstream/*.html)
add_custom_command(
  OUTPUT package.stamp
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/hitstream ${built_package}
  COMMAND ${CMAKE_COMMAND} -E touch package.stamp
  DEPENDS ${package_files}
  COMMENT "Copying the Python package"
  VERBATIM)
add_custom_target(python_package ALL DEPENDS package.stamp)
install(DIRECTORY hitstream/ DESTINATION ${package_place} COMPONENT scripts PATTERN __pycache__ EXCLUDE)

# An interpreter cannot load a library that needs a sanitizer's runtime.
if(NOT HITSTREAM_PYTHON OR HITSTREAM_SANITIZE)
  return()
endif()
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_place OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3 CONFIG QUIET PATHS ${nanobind_place})
endif()
if(NOT nanobind_FOUND)
  set(advice "it needs Python's headers (sudo apt-get install python3-dev) and nanobind (pip install nanobind)")
  if(SKBUILD)
    message(FATAL_ERROR "Hitstream cannot build its Python extension: ${advice}")
  endif()
  message(STATUS "Hitstream: no Python extension; ${advice}")
  return()
endif()

# With nanobind's own library as a package, one build serves every version of Python.
nanobind_add_module(python_native BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11 NOMINSIZE NB_SUPPRESS_WARNINGS
  native/Binding.cpp)
add_library(python_session OBJECT)
_hitstream_fill(python_session
  SOURCES
    native/Functions.cpp native/Session.cpp
    native/in/ArraySource.cpp native/in/ArrayTable.cpp native/in/GivenHits.cpp
    native/out/DeviceCollector.cpp native/out/HostCollector.cpp native/out/Joined.cpp
  CUDA_SOURCES native/Kernels.cu
  USES Hitstream::cli Hitstream::results)
target_include_directories(python_session PUBLIC native)
target_link_libraries(python_native PRIVATE python_session)
add_dependencies(python_native python_package)
set(library_paths "$ORIGIN/../../../../lib;$ORIGIN/prefix/lib")
set_target_properties(python_native PROPERTIES
  # So that clang-tidy finds the settings beside the source.
  UNITY_BUILD OFF
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${built_package}
  BUILD_RPATH "${library_paths}" INSTALL_RPATH "${library_paths}")
install(TARGETS python_native DESTINATION ${package_place} COMPONENT scripts)

install(TARGETS python_native DESTINATION .. COMPONENT wheel EXCLUDE_FROM_ALL)
install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/BundleLibraries.cmake COMPONENT wheel EXCLUDE_FROM_ALL)
