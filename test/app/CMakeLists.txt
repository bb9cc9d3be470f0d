hitstream_pytest(test_best_physics.py test_compare.py)
hitstream_pytest(test_failures.py test_input.py test_jobs.py test_programs.py test_reports.py test_wiring.py)

# A sanitized library can be loaded only by a sanitized program, which the examples' own projects do not build.
if(NOT HITSTREAM_SANITIZE)
  hitstream_pytest(test_installed.py)
endif()
