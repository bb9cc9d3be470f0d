# The kinds of target that the project is made of. Each takes SOURCES, CUDA_SOURCES (compiled only when there is a
# CUDA compiler), USES (public dependencies) and PRIVATE_USES.

# The layers that plugins are written against. Their headers are installed, and find_package gives their targets.
set(HITSTREAM_PUBLIC_LAYERS base io kernel device framework tracker phase1 job)

function(_hitstream_fill target)
  cmake_parse_arguments(arg "" "" "SOURCES;CUDA_SOURCES;USES;PRIVATE_USES" ${ARGN})
  target_sources(${target} PRIVATE ${arg_SOURCES})
  if(HITSTREAM_WITH_CUDA AND arg_CUDA_SOURCES)
    target_sources(${target} PRIVATE ${arg_CUDA_SOURCES})
    target_link_libraries(${target} PRIVATE CUDA::cudart)
  endif()
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE_USES})
endfunction()

# For targets whose code does not run for each event, and takes long to optimise.
function(hitstream_optimise_lightly)
  string(COMPARE NOTEQUAL "${HITSTREAM_SANITIZE}" "" sanitized)
  set(level $<IF:$<OR:$<CONFIG:Debug>,$<BOOL:${sanitized}>>,0,1>)
  set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-O${level}>)
endfunction()

# A layer under src/: the shared library hitstream_<name>, also known as Hitstream::<name>.
function(hitstream_layer name)
  add_library(hitstream_${name} SHARED)
  add_library(Hitstream::${name} ALIAS hitstream_${name})
  set_target_properties(hitstream_${name} PROPERTIES BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN" EXPORT_NAME ${name})
  _hitstream_fill(hitstream_${name} ${ARGN})
  if(name IN_LIST HITSTREAM_PUBLIC_LAYERS)
    install(TARGETS hitstream_${name} EXPORT HitstreamTargets DESTINATION lib INCLUDES DESTINATION include)
  else()
    install(TARGETS hitstream_${name} DESTINATION lib)
  endif()
endfunction()

# A plugin: lib/hitstream/<name>.so, which the programs load at run time.
function(hitstream_plugin name)
  add_library(plugin_${name} MODULE)
  set_target_properties(plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hitstream
    BUILD_RPATH "$ORIGIN/.." INSTALL_RPATH "$ORIGIN/..")
  target_include_directories(plugin_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_options(plugin_${name} PRIVATE LINKER:--no-undefined)
  _hitstream_fill(plugin_${name} ${ARGN})
  target_link_libraries(plugin_${name} PRIVATE Hitstream::framework Hitstream::phase1)
  install(TARGETS plugin_${name} DESTINATION lib/hitstream)
endfunction()

# A program in bin/. The target is called program_<name>.
function(hitstream_program name)
  add_executable(program_${name})
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} BUILD_RPATH "$ORIGIN/../lib" INSTALL_RPATH "$ORIGIN/../lib")
  _hitstream_fill(program_${name} ${ARGN})
  install(TARGETS program_${name} DESTINATION bin)
endfunction()
