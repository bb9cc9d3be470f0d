find_package(tomlplusplus REQUIRED)

hitstream_layer(tracker
  SOURCES BeamSpot.cpp Columns.cpp Detector.cpp
  USES Hitstream::kernel
  PRIVATE_USES Hitstream::io tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
