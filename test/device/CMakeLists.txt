hitstream_test(device SOURCES AllocatorTest.cpp SimulatorTest.cpp USES test_simulator)
