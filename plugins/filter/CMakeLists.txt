hitstream_plugin(filter SOURCES VertexFilter.cpp)
