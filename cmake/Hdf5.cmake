# Defines the target hitstream_hdf5, which one shared library may link.
#
# Debian's libhdf5.so needs some thirty other libraries, for reading from the network. Linking the archive instead
# takes only what we call, and lets a moved build run where HDF5 is not installed. The shared library is the fallback.

option(HITSTREAM_STATIC_HDF5 "Link HDF5's archive, if there is one that fits into a shared library" ON)

# FindHDF5 compiles a C file.
enable_language(C)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

list(GET HDF5_C_LIBRARIES 0 hdf5_library)
cmake_path(GET hdf5_library PARENT_PATH hdf5_directory)
find_library(HITSTREAM_HDF5_ARCHIVE libhdf5.a PATHS ${hdf5_directory} NO_DEFAULT_PATH)
find_library(HITSTREAM_SZ_ARCHIVE libsz.a)
find_library(HITSTREAM_AEC_ARCHIVE libaec.a)

include(${CMAKE_CURRENT_LIST_DIR}/Archives.cmake)
add_library(hitstream_hdf5 INTERFACE)
hitstream_link_archives(hitstream_hdf5 WANTED ${HITSTREAM_STATIC_HDF5} WHAT "HDF5 is"
  ARCHIVES ${HITSTREAM_HDF5_ARCHIVE} ${HITSTREAM_SZ_ARCHIVE} ${HITSTREAM_AEC_ARCHIVE} BESIDES ZLIB::ZLIB m
  SHIM ${PROJECT_SOURCE_DIR}/src/results/hdf5/ArchiveStreams.cpp
  OPTIONS -Wl,--exclude-libs,ALL,--wrap=stdout,--wrap=stderr
  SYMBOLS H5Fcreate
  INCLUDES ${HDF5_C_INCLUDE_DIRS}
  SHARED ${HDF5_C_LIBRARIES})
