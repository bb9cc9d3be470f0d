hitstream_test(base SOURCES BaseTest.cpp)
