# The shipped job files and detectors, what `cmake --install` adds to the targets of Targets.cmake, and the packages. An installed
# tree is laid out like the build tree, and can be moved.

foreach(folder configs detectors)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.toml)
  foreach(page IN LISTS pages)
    cmake_path(GET page FILENAME page_name)
    configure_file(${page} ${PROJECT_BINARY_DIR}/share/hitstream/${folder}/${page_name} COPYONLY)
  endforeach()
  install(FILES ${pages} DESTINATION share/hitstream/${folder})
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/hitstream/sample DESTINATION share/hitstream)
install(DIRECTORY examples DESTINATION share/hitstream)
install(DIRECTORY scripts DESTINATION share/hitstream COMPONENT scripts USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE
  # These work on the source tree.
  REGEX "/scripts/(build\\.sh|test\\.sh|lint\\.sh|run\\.sh|check_layers\\.py)$" EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/hitstream)
install(FILES LICENSE DESTINATION share/doc/hitstream)
install(FILES README.md DESTINATION share/doc/hitstream OPTIONAL)
if(HITSTREAM_WITH_CUDA)
  install(FILES ${PROJECT_BINARY_DIR}/lib/libcudart.so.${CUDAToolkit_VERSION_MAJOR} DESTINATION lib)
endif()

list(TRANSFORM HITSTREAM_PUBLIC_LAYERS PREPEND src/ OUTPUT_VARIABLE public_directories)
install(DIRECTORY ${public_directories} src/compat DESTINATION include/hitstream
  FILES_MATCHING REGEX "\\.(h|cuh|inc)$" PATTERN cuda EXCLUDE)

# Plugins include the kernel layer, whose flags go with it, so that they round as the programs do.
set_target_properties(hitstream_kernel PROPERTIES EXPORT_NAME kernel)
target_compile_features(hitstream_base INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
target_compile_options(hitstream_kernel INTERFACE $<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:--diag-suppress=3189>>)
install(TARGETS hitstream_kernel EXPORT HitstreamTargets)
install(EXPORT HitstreamTargets NAMESPACE Hitstream:: DESTINATION lib/cmake/Hitstream)

include(CMakePackageConfigHelpers)
set(package_directory ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/HitstreamConfig.cmake.in ${package_directory}/HitstreamConfig.cmake @ONLY)
write_basic_package_version_file(${package_directory}/HitstreamConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${package_directory}/HitstreamConfig.cmake ${package_directory}/HitstreamConfigVersion.cmake
  cmake/AddPlugin.cmake DESTINATION lib/cmake/Hitstream)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME hitstream)
  set(CPACK_PACKAGE_VENDOR Hitstream)
  set(CPACK_PACKAGE_CONTACT Hitstream CACHE STRING "The maintainer that the .deb names")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Pixel tracking on GPUs and CPUs")
  set(CPACK_PACKAGE_DESCRIPTION "An event-processing framework, with plugins that turn raw data into tracks and vertices.")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libfmt-dev")
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageOptions.cmake)
  include(CPack)
endif()
