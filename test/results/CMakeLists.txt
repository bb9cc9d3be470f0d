hitstream_test(results
  SOURCES BackendsTest.cpp DigitsTest.cpp PartTest.cpp WriterThreadsTest.cpp
  USES Hitstream::framework Hitstream::phase1)
hitstream_pytest(test_export.py test_hdf5_output.py test_hits_input.py test_inspect.py test_merge.py)
hitstream_pytest(test_follow.py test_jets.py test_skim.py test_trigger.py)
hitstream_pytest(test_loose.py test_other_tables.py test_series.py test_detector_hits.py)

add_library(test_plugin_stubs MODULE plugin/Stubs.cpp)
set_target_properties(test_plugin_stubs PROPERTIES
  PREFIX "" OUTPUT_NAME stubs LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/table-plugins)
target_link_libraries(test_plugin_stubs PRIVATE Hitstream::framework Hitstream::tracker)
