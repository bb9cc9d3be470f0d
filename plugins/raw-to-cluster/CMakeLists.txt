hitstream_plugin(raw-to-cluster
  SOURCES ClusterOnHost.cpp RawToCluster.cpp UnpackOnHost.cpp UnpackingTables.cpp
  CUDA_SOURCES FindClusters.cu GatherClusters.cu
  PRIVATE_USES hwy::hwy)
# Highway includes each of these once for each instruction set.
set_source_files_properties(ClusterOnHost.cpp UnpackOnHost.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
