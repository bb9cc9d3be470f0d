hitstream_layer(tracker SOURCES BeamSpot.cpp USES Hitstream::kernel)
