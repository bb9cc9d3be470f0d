hitstream_layer(app
  SOURCES Devices.cpp Latencies.cpp NvtxRanges.cpp Options.cpp Run.cpp Signals.cpp StandardJob.cpp Timing.cpp
  USES Hitstream::framework
  PRIVATE_USES CLI11::CLI11)

hitstream_program(cuda SOURCES cuda.cpp USES Hitstream::app)
hitstream_program(serial SOURCES serial.cpp USES Hitstream::app)
