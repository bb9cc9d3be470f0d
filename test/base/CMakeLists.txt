hitstream_test(base SOURCES BaseTest.cpp USES Hitstream::io)
