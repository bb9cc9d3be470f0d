hitstream_plugin(rechit SOURCES HitsOnHost.cpp RecHits.cpp CUDA_SOURCES MakeHits.cu PRIVATE_USES hwy::hwy)
# Highway includes this once for each instruction set.
set_source_files_properties(HitsOnHost.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
