hitstream_test(pixel SOURCES ReadersTest.cpp USES Hitstream::pixel)
