# Not every distribution ships the CMake package of zstd.
find_library(HITSTREAM_ZSTD zstd REQUIRED)
add_library(hitstream_zstd UNKNOWN IMPORTED GLOBAL)
set_target_properties(hitstream_zstd PROPERTIES IMPORTED_LOCATION ${HITSTREAM_ZSTD})

hitstream_layer(pixel
  SOURCES BeamSpot.cpp CablingMap.cpp ExpectedCounts.cpp FedList.cpp Fragment.cpp Gains.cpp Geometry.cpp HitsFile.cpp
    InputStream.cpp Prefetcher.cpp RawFile.cpp RawIndex.cpp RawReader.cpp
  USES Hitstream::kernel
  PRIVATE_USES hitstream_zstd)
