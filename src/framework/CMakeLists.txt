hitstream_layer(framework
  SOURCES Declarations.cpp Division.cpp ESProduct.cpp EventFeed.cpp EventProcessor.cpp Module.cpp Part.cpp
          Poller.cpp Registry.cpp Schedule.cpp Slot.cpp Step.cpp Watchdog.cpp WorkerPool.cpp
  USES Hitstream::device
  PRIVATE_USES TBB::tbb ${CMAKE_DL_LIBS})

if(HITSTREAM_SANITIZE MATCHES "thread")
  set_source_files_properties(WorkerPool.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS HITSTREAM_ANNOTATE_HANDOVERS)
endif()
