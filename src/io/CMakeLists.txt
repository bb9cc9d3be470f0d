# Not every distribution ships the CMake package of zstd.
find_library(HITSTREAM_ZSTD zstd REQUIRED)
add_library(hitstream_zstd UNKNOWN IMPORTED GLOBAL)
set_target_properties(hitstream_zstd PROPERTIES IMPORTED_LOCATION ${HITSTREAM_ZSTD})

hitstream_layer(io
  SOURCES InputStream.cpp Prefetcher.cpp TextTable.cpp
  USES Hitstream::base
  PRIVATE_USES hitstream_zstd)
