# Runs the plugins from outside, and says what they should find. It is free of Catch2, so that fuzzers can use it.
add_library(test_chain STATIC
  support/Chain.cpp support/HitEvents.cpp support/HitOracle.cpp support/Outcome.cpp support/RawEvents.cpp
  support/Toy.cpp support/TrackOracle.cpp support/VertexOracle.cpp)
target_include_directories(test_chain PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(test_chain PUBLIC Hitstream::framework Hitstream::generator)
add_dependencies(test_chain plugin_raw-to-cluster plugin_rechit plugin_ntuplet plugin_vertex
  plugin_refinement plugin_transfer)

hitstream_test(plugins
  SOURCES BadDataTest.cpp ClusterTest.cpp FitTest.cpp NtupletTest.cpp SameBytesTest.cpp VertexTest.cpp
  USES test_chain hwy::hwy)
# These use the track finder's own sources.
set(finder ${PROJECT_SOURCE_DIR}/plugins/ntuplet)
hitstream_test(finder SOURCES GpuLogicTest.cpp LayerPairsTest.cpp ${finder}/topology/LayerPairs.cpp USES test_chain)
target_include_directories(test_finder PRIVATE ${finder})
hitstream_test(refinement SOURCES GeneralVertexTest.cpp RefinementTest.cpp USES test_chain hwy::hwy)
