# Not every distribution ships the CMake package of zstd.
find_library(HITSTREAM_ZSTD zstd REQUIRED)
add_library(hitstream_zstd UNKNOWN IMPORTED GLOBAL)
set_target_properties(hitstream_zstd PROPERTIES IMPORTED_LOCATION ${HITSTREAM_ZSTD})

include(${PROJECT_SOURCE_DIR}/cmake/Text.cmake)

hitstream_layer(io
  SOURCES ByteSource.cpp Draft.cpp InputStream.cpp OutputFile.cpp Prefetcher.cpp ReadingThread.cpp
    TextLines.cpp TextTable.cpp detail/CsvRow.cpp
    detail/FramesAhead.cpp OutputLock.cpp Publication.cpp
  USES Hitstream::base
  PRIVATE_USES Boost::headers hitstream_text hitstream_zstd ZLIB::ZLIB)
