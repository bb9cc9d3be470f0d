# Defines the target hitstream_hdf5, which one shared library may link.
#
# Debian's libhdf5.so needs some thirty other libraries, for reading from the network. Linking the archive instead
# takes only what we call, and lets a moved build run where HDF5 is not installed. The shared library is the fallback.

option(HITSTREAM_STATIC_HDF5 "Link HDF5's archive, if there is one that fits into a shared library" ON)

# FindHDF5 compiles a C file.
enable_language(C)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

add_library(hitstream_hdf5 INTERFACE)
target_include_directories(hitstream_hdf5 SYSTEM INTERFACE ${HDF5_C_INCLUDE_DIRS})

function(_hitstream_link_hdf5)
  list(GET HDF5_C_LIBRARIES 0 shared)
  cmake_path(GET shared PARENT_PATH directory)
  find_library(HITSTREAM_HDF5_ARCHIVE libhdf5.a PATHS ${directory} NO_DEFAULT_PATH)
  find_library(HITSTREAM_SZ_ARCHIVE libsz.a)
  find_library(HITSTREAM_AEC_ARCHIVE libaec.a)
  set(fits OFF)
  if(HITSTREAM_STATIC_HDF5 AND HITSTREAM_HDF5_ARCHIVE AND HITSTREAM_SZ_ARCHIVE AND HITSTREAM_AEC_ARCHIVE)
    set(archives
      ${HITSTREAM_HDF5_ARCHIVE} ${HITSTREAM_SZ_ARCHIVE} ${HITSTREAM_AEC_ARCHIVE} ZLIB::ZLIB m ${CMAKE_DL_LIBS})
    set(streams ${PROJECT_SOURCE_DIR}/src/results/hdf5/ArchiveStreams.cpp)
    set(options -Wl,--exclude-libs,ALL,--wrap=stdout,--wrap=stderr)
    try_compile(HITSTREAM_HDF5_ARCHIVE_FITS SOURCES ${streams}
      COMPILE_DEFINITIONS -fPIC
      LINK_OPTIONS -shared ${options} -Wl,--no-undefined,--undefined=H5Fcreate
      LINK_LIBRARIES ${archives}
      CMAKE_FLAGS -DCMAKE_POSITION_INDEPENDENT_CODE=OFF)
    set(fits ${HITSTREAM_HDF5_ARCHIVE_FITS})
  endif()
  if(fits)
    target_sources(hitstream_hdf5 INTERFACE ${streams})
    target_link_options(hitstream_hdf5 INTERFACE ${options})
    target_link_libraries(hitstream_hdf5 INTERFACE ${archives})
    message(STATUS "Hitstream: HDF5 is linked statically")
  else()
    target_link_libraries(hitstream_hdf5 INTERFACE ${HDF5_C_LIBRARIES})
    message(STATUS "Hitstream: HDF5 is linked as a shared library, which the programs need in order to start")
  endif()
endfunction()

_hitstream_link_hdf5()
