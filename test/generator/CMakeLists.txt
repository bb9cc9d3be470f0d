hitstream_test(generator
  SOURCES DetectorTest.cpp InOrderTest.cpp RandomTest.cpp TransportTest.cpp
  USES Hitstream::generator)
hitstream_pytest(test_generate.py test_simulated_physics.py)
