hitstream_plugin(ntuplet
  SOURCES ConnectOnHost.cpp FitOnHost.cpp LayerPairs.cpp Settings.cpp SortedOnHost.cpp StagesOnHost.cpp TrackFinder.cpp
  CUDA_SOURCES Connect.cu Fit.cu SortHits.cu Stages.cu
  PRIVATE_USES hwy::hwy)
# Highway includes each of these once for each instruction set.
set_source_files_properties(ConnectOnHost.cpp FitOnHost.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
