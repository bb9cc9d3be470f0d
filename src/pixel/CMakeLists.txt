hitstream_layer(pixel
  SOURCES BeamSpot.cpp CablingMap.cpp ExpectedCounts.cpp FedList.cpp Fragment.cpp Gains.cpp Geometry.cpp HitsFile.cpp
    RawFile.cpp
  USES Hitstream::kernel)
