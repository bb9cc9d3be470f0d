include(${PROJECT_SOURCE_DIR}/cmake/Hdf5.cmake)

hitstream_layer(results
  SOURCES Hdf5.cpp HistogramRecord.cpp Provenance.cpp ResultReader.cpp ResultWriter.cpp Tables.cpp
  USES Hitstream::phase1
  PRIVATE_USES hitstream_hdf5)
# In a unity build GCC takes the sources for headers, where a member of a local type would be a mistake.
target_compile_options(hitstream_results PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
