hitstream_plugin(hits-source
  SOURCES HitColumns.cpp HitFiles.cpp HitInput.cpp HitPipe.cpp HitQueue.cpp HitsSource.cpp ResultHits.cpp
  CUDA_SOURCES ExpandHits.cu
  PRIVATE_USES Hitstream::results)
