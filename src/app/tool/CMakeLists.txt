hitstream_program(hitstream
  SOURCES
    main.cpp
    Subcommand.cpp
  USES
    Hitstream::pixel
    CLI11::CLI11)
