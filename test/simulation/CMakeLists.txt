hitstream_test(simulation
  SOURCES DetectorTest.cpp InOrderTest.cpp RandomTest.cpp TransportTest.cpp
  USES Hitstream::simulation)
hitstream_pytest(test_generate.py test_simulated_physics.py)
