hitstream_plugin(hits-source SOURCES HitsSource.cpp)
