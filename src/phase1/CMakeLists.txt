hitstream_layer(phase1
  SOURCES Alignment.cpp CablingMap.cpp ExpectedCounts.cpp FedList.cpp Fragment.cpp Framing.cpp Gains.cpp Geometry.cpp
    HitReader.cpp HitTable.cpp HitsFile.cpp RawFile.cpp RawIndex.cpp RawReader.cpp Skim.cpp
  USES Hitstream::io Hitstream::tracker
  PRIVATE_USES hitstream_zstd)
