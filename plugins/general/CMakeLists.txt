# The tests drive these without a job.
add_library(general_on_host OBJECT plan/Plan.cpp plan/Probe.cpp cpu/KernelsOnHost.cpp cpu/SeedsOnHost.cpp)
target_include_directories(general_on_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(general_on_host PUBLIC Hitstream::framework Hitstream::tracker hwy::hwy)
# Highway includes it once for each instruction set.
set_source_files_properties(cpu/SeedsOnHost.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hitstream_plugin(general
  SOURCES GeneralTrackFinder.cpp
  CUDA_SOURCES gpu/FindSeeds.cu gpu/Kernels.cu
  PRIVATE_USES general_on_host)
