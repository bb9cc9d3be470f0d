hitstream_plugin(beam SOURCES BeamFit.cpp BeamSums.cpp CUDA_SOURCES SampleTracks.cu)
