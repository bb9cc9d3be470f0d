hitstream_test(kernel SOURCES MathTest.cpp USES Hitstream::kernel)
