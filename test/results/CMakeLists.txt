hitstream_test(results
  SOURCES BackendsTest.cpp PartTest.cpp
  USES Hitstream::framework Hitstream::phase1)
hitstream_pytest(test_export.py test_hdf5_output.py test_hits_input.py test_inspect.py test_merge.py)
