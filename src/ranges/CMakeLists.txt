target_sources(hitstream_app PRIVATE
  Checkpoint.cpp Coordinator.cpp Durable.cpp Launch.cpp Leader.cpp Manifest.cpp Member.cpp RangePlan.cpp
  RangeStore.cpp RangedJob.cpp Team.cpp TeamReport.cpp WorkLock.cpp)
target_link_libraries(hitstream_app PRIVATE ${CMAKE_DL_LIBS})
add_subdirectory(mpi)
