# Highway includes each of these once for each instruction set.
set(simd_sources cpu/SeedsOnHost.cpp cpu/FollowOnHost.cpp)
# The tests drive these without a job.
add_library(general_on_host OBJECT plan/Plan.cpp plan/Probe.cpp cpu/KernelsOnHost.cpp ${simd_sources})
target_include_directories(general_on_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(general_on_host PUBLIC Hitstream::framework Hitstream::tracker hwy::hwy)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hitstream_plugin(general
  SOURCES GeneralTrackFinder.cpp
  CUDA_SOURCES gpu/FindSeeds.cu gpu/FollowSeeds.cu gpu/Kernels.cu
  PRIVATE_USES general_on_host)
