hitstream_plugin(conditions SOURCES Conditions.cpp)
