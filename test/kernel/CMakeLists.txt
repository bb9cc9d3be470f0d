hitstream_test(kernel SOURCES AloneTest.cpp GridScaleTest.cpp MathTest.cpp USES Hitstream::kernel)
