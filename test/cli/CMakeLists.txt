hitstream_pytest(test_best_physics.py test_compare.py test_earlier_results.py test_general_vertices.py test_limits.py)
hitstream_pytest(test_failures.py test_input.py test_jobs.py test_programs.py test_reports.py test_wiring.py)

# A sanitized library can be loaded only by a sanitized program, which the examples' own projects do not build.
if(NOT HITSTREAM_SANITIZE)
  hitstream_pytest(test_installed.py)
endif()

hitstream_test(ranges SOURCES MachineTest.cpp RangesTest.cpp USES Hitstream::ranges)
add_library(test_kill_at_call MODULE KillAtCall.cpp)
set_target_properties(test_kill_at_call PROPERTIES
  PREFIX "" OUTPUT_NAME kill-at-call LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(test_kill_at_call PRIVATE ${CMAKE_DL_LIBS})
hitstream_pytest(test_mpi.py test_resume.py)
hitstream_pytest(test_hits_streams.py)
