hitstream_layer(ranges
  SOURCES Checkpoint.cpp Coordinator.cpp Durable.cpp Launch.cpp Leader.cpp Manifest.cpp Member.cpp RangePlan.cpp
    RangeStore.cpp RangedJob.cpp Ranks.cpp RanksReport.cpp WorkLock.cpp
  USES Hitstream::job
  PRIVATE_USES ${CMAKE_DL_LIBS})
add_subdirectory(mpi)
