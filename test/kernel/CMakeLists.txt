hitstream_test(kernel SOURCES GridScaleTest.cpp MathTest.cpp USES Hitstream::kernel)
