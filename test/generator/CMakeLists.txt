hitstream_test(generator
  SOURCES DetectorTest.cpp HitGeneratorTest.cpp InOrderTest.cpp RandomTest.cpp TransportTest.cpp
  USES Hitstream::generator)
hitstream_pytest(test_any_detector.py test_generate.py test_simulated_physics.py)
