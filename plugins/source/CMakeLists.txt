hitstream_plugin(source SOURCES EventList.cpp RawSource.cpp)
