hitstream_pytest(test_release_files.py)
# A sanitized library can be loaded only by a sanitized program, which consumer/ does not build.
if(NOT HITSTREAM_SANITIZE)
  hitstream_pytest(test_release_code.py)
endif()
