hitstream_test(phase1 SOURCES HitsFileTest.cpp ReadersTest.cpp USES Hitstream::phase1)
