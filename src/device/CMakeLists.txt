if(HITSTREAM_WITH_CUDA)
  set(cuda_driver cuda/CudaDriver.cpp cuda/Nvtx.cpp)
else()
  set(cuda_driver cuda/NoCuda.cpp)
endif()

hitstream_layer(device
  SOURCES Arena.cpp Batch.cpp CachingAllocator.cpp Context.cpp Deliver.cpp Device.cpp HostDriver.cpp Launcher.cpp
          Queue.cpp Recorder.cpp Staging.cpp ${cuda_driver}
  CUDA_SOURCES cuda/Deliver.cu
  USES Hitstream::kernel)

# A library of its own, since only tests use it.
hitstream_layer(simulator
  SOURCES simulated/AddressSpace.cpp simulated/Machine.cpp simulated/Simulator.cpp
  USES Hitstream::device)
