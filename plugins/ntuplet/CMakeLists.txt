# Highway includes each of these once for each instruction set.
set(simd_sources search/cpu/ConnectOnHost.cpp graph/cpu/FishboneOnHost.cpp fit/cpu/BrokenLinesOnHost.cpp)
hitstream_plugin(ntuplet
  SOURCES ${simd_sources} Settings.cpp TrackFinder.cpp topology/LayerPairs.cpp search/cpu/SortedOnHost.cpp
    graph/cpu/PathsOnHost.cpp fit/cpu/FitOnHost.cpp clean/cpu/CleanOnHost.cpp
  CUDA_SOURCES search/gpu/SortHits.cu search/gpu/Connect.cu graph/gpu/Stages.cu fit/gpu/FitOnDevice.cu clean/gpu/Clean.cu
  PRIVATE_USES hwy::hwy)
# The scalar fits must not see Highway's headers, and take long to compile.
set_source_files_properties(${simd_sources} fit/cpu/FitOnHost.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
