hitstream_program(hitstream SOURCES main.cpp USES Hitstream::pixel CLI11::CLI11)
