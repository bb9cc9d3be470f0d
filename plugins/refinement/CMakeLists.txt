hitstream_plugin(refinement SOURCES Refinement.cpp SweepsOnHost.cpp CUDA_SOURCES Kernels.cu PRIVATE_USES hwy::hwy)
# Highway includes it once for each instruction set.
set_source_files_properties(SweepsOnHost.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
