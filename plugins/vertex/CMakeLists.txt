hitstream_plugin(vertex SOURCES VertexFinder.cpp CUDA_SOURCES FindVertices.cu)
