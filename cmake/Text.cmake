# Defines the target hitstream_text: ICU, which decodes text, and libcsv, which splits it into cells.
#
# ICU's shared library needs 30 MB of data, none of which the encodings of Unicode use. Linking the archives instead
# takes 0.4 MB, and lets a moved build run where neither is installed. The shared libraries are the fallback.

option(HITSTREAM_STATIC_TEXT "Link the archives of ICU and libcsv, if they fit into a shared library" ON)

find_package(ICU REQUIRED COMPONENTS uc GLOBAL)
find_path(HITSTREAM_CSV_INCLUDE csv.h REQUIRED)
find_library(HITSTREAM_CSV csv REQUIRED)
add_library(hitstream_csv UNKNOWN IMPORTED GLOBAL)
set_target_properties(hitstream_csv PROPERTIES IMPORTED_LOCATION ${HITSTREAM_CSV})

add_library(hitstream_text INTERFACE)
target_include_directories(hitstream_text SYSTEM INTERFACE ${ICU_INCLUDE_DIRS} ${HITSTREAM_CSV_INCLUDE})

function(_hitstream_link_text)
  cmake_path(GET ICU_UC_LIBRARY PARENT_PATH directory)
  find_library(HITSTREAM_ICU_ARCHIVE libicuuc.a PATHS ${directory} NO_DEFAULT_PATH)
  find_library(HITSTREAM_CSV_ARCHIVE libcsv.a)
  set(fits OFF)
  if(HITSTREAM_STATIC_TEXT AND HITSTREAM_ICU_ARCHIVE AND HITSTREAM_CSV_ARCHIVE)
    set(archives ${HITSTREAM_ICU_ARCHIVE} ${HITSTREAM_CSV_ARCHIVE} ${CMAKE_DL_LIBS})
    set(stubs ${PROJECT_SOURCE_DIR}/src/io/detail/IcuStubs.cpp)
    set(options -Wl,--exclude-libs,ALL,--gc-sections,--wrap=__timezone,--wrap=tzname)
    try_compile(HITSTREAM_TEXT_ARCHIVES_FIT SOURCES ${stubs}
      COMPILE_DEFINITIONS -fPIC
      LINK_OPTIONS -shared ${options} -Wl,--no-undefined,--undefined=ucnv_open_${ICU_MAJOR},--undefined=csv_parse
      LINK_LIBRARIES ${archives}
      CMAKE_FLAGS -DCMAKE_POSITION_INDEPENDENT_CODE=OFF "-DINCLUDE_DIRECTORIES=${ICU_INCLUDE_DIRS}")
    set(fits ${HITSTREAM_TEXT_ARCHIVES_FIT})
  endif()
  if(fits)
    target_sources(hitstream_text INTERFACE ${stubs})
    target_link_options(hitstream_text INTERFACE ${options})
    target_link_libraries(hitstream_text INTERFACE ${archives})
    message(STATUS "Hitstream: ICU and libcsv are linked statically")
  else()
    target_link_libraries(hitstream_text INTERFACE ICU::uc hitstream_csv)
    message(STATUS "Hitstream: ICU and libcsv are linked as shared libraries, which the programs need in order to start")
  endif()
endfunction()

string(REGEX MATCH "^[0-9]+" ICU_MAJOR ${ICU_VERSION})
_hitstream_link_text()
