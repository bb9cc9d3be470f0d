hitstream_plugin(validation SOURCES CountValidator.cpp ErrorSummary.cpp Histograms.cpp Plugin.cpp StageCounts.cpp)
