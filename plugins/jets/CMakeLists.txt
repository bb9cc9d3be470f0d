hitstream_plugin(jets SOURCES TrackJets.cpp CUDA_SOURCES FindJets.cu)
