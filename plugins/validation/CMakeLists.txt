hitstream_plugin(validation
  SOURCES Checksum.cpp CountValidator.cpp ErrorSummary.cpp Histograms.cpp Plugin.cpp StageCounts.cpp
  PRIVATE_USES Hitstream::results)
