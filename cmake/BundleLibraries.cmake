# Runs when a wheel is installed into its prefix: copies the libraries that ours need into lib/, where their run paths
# find them. Those of the C and C++ runtime stay the system's, and so does MPI.

set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
file(GLOB ours ${prefix}/lib/libhitstream_*.so ${prefix}/lib/hitstream/*.so ${prefix}/../_native*.so)
list(FILTER ours EXCLUDE REGEX "_mpi\\.so$")
file(GLOB programs ${prefix}/bin/*)
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${programs} MODULES ${ours}
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|cudart)\\.so" "^libhitstream_"
  RESOLVED_DEPENDENCIES_VAR needed)
foreach(library IN LISTS needed)
  # A wheel holds no links.
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} content)
  file(COPY_FILE ${content} ${prefix}/lib/${name} ONLY_IF_DIFFERENT)
  message(STATUS "Bundling: ${name}")
endforeach()
