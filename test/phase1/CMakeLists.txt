hitstream_test(phase1 SOURCES ReadersTest.cpp USES Hitstream::phase1)
