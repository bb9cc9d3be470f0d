hitstream_layer(cli
  SOURCES FlagEdits.cpp Options.cpp Run.cpp
  USES Hitstream::ranges
  PRIVATE_USES CLI11::CLI11 Hitstream::results)

hitstream_program(cuda SOURCES cuda.cpp USES Hitstream::cli)
hitstream_program(serial SOURCES serial.cpp USES Hitstream::cli)
add_subdirectory(tools)
