hitstream_layer(base
  SOURCES AvailableMemory.cpp ByteReader.cpp Checksum.cpp Coverage.cpp Error.cpp EventList.cpp EventSelection.cpp Files.cpp Histogram.cpp
          Log.cpp Parameters.cpp Version.cpp AllowedCores.cpp
  USES fmt::fmt Threads::Threads
  PRIVATE_USES Boost::headers ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(hitstream_base PUBLIC $<BUILD_INTERFACE:${HITSTREAM_INCLUDE_ROOT}>)
set_source_files_properties(Version.cpp PROPERTIES COMPILE_DEFINITIONS HITSTREAM_VERSION="${PROJECT_VERSION}")
