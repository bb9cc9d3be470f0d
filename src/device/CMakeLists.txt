if(HITSTREAM_WITH_CUDA)
  set(cuda_driver cuda/CudaDriver.cpp cuda/Nvtx.cpp)
else()
  set(cuda_driver cuda/NoCuda.cpp)
endif()

hitstream_layer(device
  SOURCES Device.cpp HostDriver.cpp detail/Arena.cpp detail/Batch.cpp detail/CachingAllocator.cpp detail/Context.cpp
    detail/Deliver.cpp detail/Launcher.cpp detail/Queue.cpp detail/Recorder.cpp detail/Staging.cpp ${cuda_driver}
  CUDA_SOURCES cuda/Deliver.cu
  USES Hitstream::kernel)
