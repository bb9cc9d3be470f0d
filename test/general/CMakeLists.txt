hitstream_test(general SOURCES OracleTest.cpp PhysicsTest.cpp RoughTest.cpp support/Bench.cpp USES general_on_host Hitstream::generator)

hitstream_pytest(test_conditions.py)
