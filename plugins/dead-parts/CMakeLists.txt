hitstream_plugin(dead-parts SOURCES DeadParts.cpp DeadTables.cpp CUDA_SOURCES MarkStuckLinks.cu)
