if(NOT HITSTREAM_SANITIZE)
  hitstream_pytest(test_match.py)
endif()
