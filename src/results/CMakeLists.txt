include(${PROJECT_SOURCE_DIR}/cmake/Hdf5.cmake)

hitstream_layer(results
  SOURCES
    HistogramRecord.cpp LooseTracks.cpp Provenance.cpp TableModule.cpp Tables.cpp
    csv/CsvText.cpp csv/LooseMark.cpp
    hdf5/Fletcher.cpp hdf5/Hdf5.cpp hdf5/NewFile.cpp hdf5/ResultReader.cpp hdf5/ResultWriter.cpp hdf5/Series.cpp
    hdf5/StoredEvent.cpp
  CUDA_SOURCES SelectLoose.cu
  USES Hitstream::framework Hitstream::phase1
  PRIVATE_USES hitstream_hdf5)
# In a unity build GCC takes the sources for headers, where a member of a local type would be a mistake.
target_compile_options(hitstream_results PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
