hitstream_test(job SOURCES JobTest.cpp PoolTest.cpp USES Hitstream::job Hitstream::phase1 TBB::tbb)

include(${PROJECT_SOURCE_DIR}/cmake/AddPlugin.cmake)
# A source, a producer and an output that nothing else in the tree knows of.
hitstream_add_plugin(outside SOURCES Outside.cpp)
set_target_properties(outside PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/outside)
hitstream_pytest(test_outside.py)
