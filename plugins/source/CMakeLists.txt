hitstream_plugin(source SOURCES RawSource.cpp)
