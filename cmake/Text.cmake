# Defines the target hitstream_text: ICU, which decodes text.
#
# ICU's shared library needs 30 MB of data, none of which the encodings of Unicode use. Linking the archives instead
# takes 0.4 MB, and lets a moved build run where neither is installed. The shared libraries are the fallback.

option(HITSTREAM_STATIC_TEXT "Link the archive of ICU, if it fits into a shared library" ON)

find_package(ICU REQUIRED COMPONENTS uc GLOBAL)

cmake_path(GET ICU_UC_LIBRARY PARENT_PATH icu_directory)
find_library(HITSTREAM_ICU_ARCHIVE libicuuc.a PATHS ${icu_directory} NO_DEFAULT_PATH)
string(REGEX MATCH "^[0-9]+" ICU_MAJOR ${ICU_VERSION})

include(${CMAKE_CURRENT_LIST_DIR}/Archives.cmake)
add_library(hitstream_text INTERFACE)
hitstream_link_archives(hitstream_text WANTED ${HITSTREAM_STATIC_TEXT} WHAT "ICU is"
  ARCHIVES ${HITSTREAM_ICU_ARCHIVE}
  SHIM ${PROJECT_SOURCE_DIR}/src/io/detail/IcuStubs.cpp
  OPTIONS -Wl,--exclude-libs,ALL,--gc-sections,--wrap=__timezone,--wrap=tzname
  SYMBOLS ucnv_open_${ICU_MAJOR}
  INCLUDES ${ICU_INCLUDE_DIRS}
  SHARED ICU::uc)
