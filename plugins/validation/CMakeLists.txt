hitstream_plugin(validation
  SOURCES Checksum.cpp CountValidator.cpp ErrorSummary.cpp Histograms.cpp Plugin.cpp StageCounts.cpp
  CUDA_SOURCES FillHistograms.cu
  PRIVATE_USES Hitstream::results)
