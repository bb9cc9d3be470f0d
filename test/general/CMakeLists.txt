hitstream_test(general SOURCES ClusterSizeTest.cpp OracleTest.cpp PhysicsTest.cpp RoughTest.cpp support/Bench.cpp
  USES general_on_host Hitstream::generator)

set(dead_parts ${PROJECT_SOURCE_DIR}/plugins/dead-parts)
hitstream_test(dead_parts SOURCES DeadPartsTest.cpp ${dead_parts}/DeadTables.cpp USES Hitstream::generator)
target_include_directories(test_dead_parts PRIVATE ${dead_parts})
hitstream_pytest(test_conditions.py)
hitstream_pytest(test_presets.py)
hitstream_pytest(test_damage.py)
