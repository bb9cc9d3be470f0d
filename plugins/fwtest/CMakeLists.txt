hitstream_plugin(fwtest SOURCES Relay.cpp)
