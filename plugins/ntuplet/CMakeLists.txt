# Highway includes each of these once for each instruction set.
set(simd_sources ConnectOnHost.cpp FishboneOnHost.cpp FitOnHost.cpp)
hitstream_plugin(ntuplet
  SOURCES ${simd_sources} CleanOnHost.cpp LayerPairs.cpp PathsOnHost.cpp Settings.cpp SortedOnHost.cpp TrackFinder.cpp
  CUDA_SOURCES Clean.cu Connect.cu Fit.cu SortHits.cu Stages.cu
  PRIVATE_USES hwy::hwy)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
