# Read by CPack for each kind of package. Programs named cuda and serial, and a copy of the CUDA runtime, do not belong
# under /usr.
if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/hitstream)
endif()
