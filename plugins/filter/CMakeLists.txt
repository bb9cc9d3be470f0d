hitstream_plugin(filter SOURCES Filters.cpp CUDA_SOURCES Count.cu)
