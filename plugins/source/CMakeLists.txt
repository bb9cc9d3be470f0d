hitstream_plugin(source SOURCES AvailableMemory.cpp Preloaded.cpp RawInput.cpp RawSource.cpp ReadAhead.cpp)
