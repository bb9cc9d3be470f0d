find_package(Catch2 REQUIRED)
# clang-tidy looks for it beside the files of a unity build.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_library(test_support STATIC support/main.cpp support/Places.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC Catch2::Catch2 Hitstream::io)
target_compile_definitions(test_support
  PUBLIC HITSTREAM_CATCH_VERSION=${Catch2_VERSION_MAJOR}
  PRIVATE HITSTREAM_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF)
# Its code is Catch2's own, which takes long to optimise.
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
include(Catch)

# A driver that does all that CUDA allows, in the worst order.
add_library(test_simulator STATIC
  support/simulated/AddressSpace.cpp support/simulated/Machine.cpp support/simulated/Simulator.cpp)
target_include_directories(test_simulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_simulator PUBLIC Hitstream::device)

# The Catch2 program tests/<name>. Each of its test cases is a CTest test.
function(hitstream_test name)
  add_executable(test_${name})
  set_target_properties(test_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_RPATH "$ORIGIN/../lib")
  _hitstream_fill(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE test_support)
  hitstream_optimise_lightly(test_${name})
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES SKIP_RETURN_CODE 4 TIMEOUT 600)
  # With Catch2 2, a program that cannot start is taken to have no test cases, and nothing would fail.
  add_test(NAME "${name}: the program starts" COMMAND test_${name} --help)
endfunction()

# Files test_<name>.py in the current directory. Each is one CTest test, and starts before the many short ones.
function(hitstream_pytest)
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "^test_|\\.py$" "" name ${file})
    add_test(NAME "pytest: ${name}"
      COMMAND ${PROJECT_SOURCE_DIR}/test/support/pytest.sh ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties("pytest: ${name}" PROPERTIES
      ENVIRONMENT HITSTREAM_BUILD=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77 TIMEOUT 600 COST 10)
  endforeach()
endfunction()

set(threaded cli base io device framework job plugins generator results)
set(unthreaded scripts kernel phase1 general python release fuzz)
if(HITSTREAM_SANITIZE STREQUAL thread)
  set(unthreaded)
endif()
foreach(directory IN LISTS threaded unthreaded)
  add_subdirectory(${directory})
endforeach()
