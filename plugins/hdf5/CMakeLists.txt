hitstream_plugin(hdf5 SOURCES Hdf5Output.cpp OneFile.cpp SeriesOfFiles.cpp PRIVATE_USES Hitstream::results)
