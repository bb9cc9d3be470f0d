hitstream_plugin(source SOURCES Preloaded.cpp RawInput.cpp RawSource.cpp ReadAhead.cpp)
