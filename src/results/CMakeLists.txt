include(${PROJECT_SOURCE_DIR}/cmake/Hdf5.cmake)

hitstream_layer(results
  SOURCES Hdf5.cpp Provenance.cpp ResultReader.cpp ResultWriter.cpp Tables.cpp
  USES Hitstream::pixel
  PRIVATE_USES hitstream_hdf5 ZLIB::ZLIB)
