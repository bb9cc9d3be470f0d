hitstream_plugin(raw-to-cluster
  SOURCES ClusterOnHost.cpp RawToCluster.cpp UnpackingTables.cpp
  CUDA_SOURCES FindClusters.cu GatherClusters.cu)
