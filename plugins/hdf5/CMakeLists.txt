hitstream_plugin(hdf5 SOURCES Hdf5Output.cpp OneFile.cpp Rotation.cpp SeriesOfFiles.cpp PRIVATE_USES Hitstream::results)
