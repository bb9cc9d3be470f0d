find_package(tomlplusplus REQUIRED)

hitstream_layer(app
  SOURCES Assembly.cpp Devices.cpp Instruments.cpp JobFile.cpp JobPaths.cpp JobText.cpp Latencies.cpp NvtxRanges.cpp
          Options.cpp ProgressBar.cpp RangeOptions.cpp Run.cpp Signals.cpp Summary.cpp Timing.cpp Trace.cpp
  USES Hitstream::framework
  PRIVATE_USES CLI11::CLI11 tomlplusplus::tomlplusplus)

hitstream_program(cuda SOURCES cuda.cpp USES Hitstream::app)
hitstream_program(serial SOURCES serial.cpp USES Hitstream::app)
