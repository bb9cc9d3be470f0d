# For pip, which shows no manual: names all the missing libraries at once, before anything is built.

# A header of each, and its package on Debian and Ubuntu.
set(prerequisites
  boost/stacktrace.hpp libboost-dev
  CLI/CLI.hpp libcli11-dev
  fmt/format.h libfmt-dev
  hdf5.h libhdf5-dev
  hwy/highway.h libhwy-dev
  unicode/ucnv.h libicu-dev
  oneapi/tbb.h libtbb-dev
  toml++/toml.h libtomlplusplus-dev
  zstd.h libzstd-dev
  nlohmann/json.hpp nlohmann-json3-dev
  zlib.h zlib1g-dev)
set(missing_packages "")
while(prerequisites)
  list(POP_FRONT prerequisites header package)
  unset(header_place)
  find_path(header_place ${header} PATH_SUFFIXES hdf5/serial NO_CACHE)
  if(NOT header_place)
    string(APPEND missing_packages " ${package}")
  endif()
endwhile()
if(missing_packages)
  message(FATAL_ERROR "Hitstream needs libraries that are not installed. On Debian or Ubuntu:\n"
    "  sudo apt-get install${missing_packages}\n"
    "Elsewhere, CMAKE_PREFIX_PATH says where they are.")
endif()
