hitstream_plugin(rechit SOURCES RecHits.cpp CUDA_SOURCES MakeHits.cu)
