hitstream_test(results SOURCES BackendsTest.cpp HitsFileTest.cpp USES Hitstream::device Hitstream::pixel)
hitstream_pytest(test_export.py test_hdf5_output.py test_hits_input.py test_inspect.py)
