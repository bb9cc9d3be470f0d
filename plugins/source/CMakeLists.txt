hitstream_plugin(source SOURCES FollowedPipe.cpp Preloaded.cpp RawInput.cpp RawSource.cpp ReadAhead.cpp Replay.cpp
  WriterStreams.cpp)
