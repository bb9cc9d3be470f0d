hitstream_test(framework
  SOURCES Bench.cpp ConditionsTest.cpp FailureTest.cpp FeedTest.cpp PathsTest.cpp ScheduleTest.cpp SchedulerTest.cpp
    SharingTest.cpp
  CUDA_SOURCES Kernels.cu
  USES Hitstream::framework test_simulator)

foreach(source IN ITEMS Outdated Sound)
  string(TOLOWER ${source} name)
  add_library(test_plugin_${name} MODULE plugins/${source}.cpp)
  set_target_properties(test_plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/odd-plugins)
  target_link_libraries(test_plugin_${name} PRIVATE Hitstream::framework)
  add_dependencies(test_framework test_plugin_${name})
endforeach()
