# hitstream_link_archives(TARGET WANTED bool WHAT text ARCHIVES file... BESIDES library... SHIM source OPTIONS flag...
#                         SYMBOLS name... INCLUDES directory... SHARED library...)
#
# Gives the interface TARGET the ARCHIVES, with BESIDES, the SHIM and the linker's OPTIONS, if all were found and a
# shared library that needs their SYMBOLS can be linked so. Otherwise it gets the SHARED libraries.
include_guard(GLOBAL)

function(hitstream_link_archives target)
  cmake_parse_arguments(arg "" "WANTED;WHAT;SHIM" "ARCHIVES;BESIDES;OPTIONS;SYMBOLS;INCLUDES;SHARED" ${ARGN})
  target_include_directories(${target} SYSTEM INTERFACE ${arg_INCLUDES})
  set(archives ${arg_ARCHIVES} ${arg_BESIDES} ${CMAKE_DL_LIBS})
  set(fits OFF)
  if(arg_WANTED AND NOT arg_ARCHIVES MATCHES "-NOTFOUND")
    list(TRANSFORM arg_SYMBOLS PREPEND -Wl,--undefined=)
    try_compile(fits SOURCES ${arg_SHIM} NO_CACHE
      COMPILE_DEFINITIONS -fPIC
      LINK_OPTIONS -shared ${arg_OPTIONS} -Wl,--no-undefined ${arg_SYMBOLS}
      LINK_LIBRARIES ${archives}
      CMAKE_FLAGS -DCMAKE_POSITION_INDEPENDENT_CODE=OFF "-DINCLUDE_DIRECTORIES=${arg_INCLUDES}")
  endif()
  if(fits)
    target_sources(${target} INTERFACE ${arg_SHIM})
    target_link_options(${target} INTERFACE ${arg_OPTIONS})
    target_link_libraries(${target} INTERFACE ${archives})
    message(STATUS "Hitstream: ${arg_WHAT} linked statically")
  else()
    target_link_libraries(${target} INTERFACE ${arg_SHARED})
    # This kind of run path also serves the libraries that those need, of which a wheel holds copies.
    target_link_options(${target} INTERFACE LINKER:--disable-new-dtags)
    message(STATUS "Hitstream: ${arg_WHAT} linked dynamically, so the programs need that in order to start")
  endif()
endfunction()
