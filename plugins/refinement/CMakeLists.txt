hitstream_plugin(refinement SOURCES Refinement.cpp CUDA_SOURCES Kernels.cu)
