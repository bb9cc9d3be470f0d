hitstream_test(device SOURCES AllocatorTest.cpp SimulatorTest.cpp USES Hitstream::simulator)
