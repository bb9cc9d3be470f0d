hitstream_layer(framework
  SOURCES Declarations.cpp ESProduct.cpp EventChoice.cpp EventProcessor.cpp Expression.cpp Menu.cpp Module.cpp
    Registry.cpp Step.cpp state/Part.cpp detail/Completion.cpp detail/Division.cpp detail/EventFeed.cpp
    detail/Gate.cpp detail/Poller.cpp detail/Schedule.cpp detail/Slot.cpp detail/Watchdog.cpp detail/WorkerPool.cpp
  USES Hitstream::device Hitstream::io
  PRIVATE_USES TBB::tbb ${CMAKE_DL_LIBS})

if(HITSTREAM_SANITIZE MATCHES "thread")
  set_source_files_properties(detail/WorkerPool.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS HITSTREAM_ANNOTATE_HANDOVERS)
endif()
