hitstream_pytest(test_compare.py)
