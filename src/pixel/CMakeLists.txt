# Not every distribution ships the CMake package of zstd.
find_library(HITSTREAM_ZSTD zstd REQUIRED)

hitstream_layer(pixel
  SOURCES BeamSpot.cpp CablingMap.cpp ExpectedCounts.cpp FedList.cpp Fragment.cpp Gains.cpp Geometry.cpp HitsFile.cpp
    InputStream.cpp Prefetcher.cpp RawFile.cpp RawIndex.cpp RawReader.cpp
  USES Hitstream::kernel
  PRIVATE_USES ${HITSTREAM_ZSTD} ZLIB::ZLIB)
