hitstream_layer(tracker SOURCES BeamSpot.cpp Columns.cpp USES Hitstream::kernel)
