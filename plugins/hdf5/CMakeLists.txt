hitstream_plugin(hdf5 SOURCES Hdf5Output.cpp PRIVATE_USES Hitstream::results)
