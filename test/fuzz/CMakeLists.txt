# libFuzzer needs clang, while the rest may be built with GCC. So that a fuzzer is quick to build, clang compiles and
# instruments only the code under test, and all else comes from this build's own libraries. See scripts/fuzz.sh.

find_package(tomlplusplus REQUIRED)

set(HITSTREAM_FUZZ_COMPILER clang++-19 CACHE STRING "The clang that builds the fuzzers")
set(fuzz_directory ${PROJECT_BINARY_DIR}/fuzz)
set(fuzz_compiler ${HITSTREAM_FUZZ_COMPILER} -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_custom_target(fuzzers)

# Compiles the sources with the include directories of the target `like`, and lists the object files in `result`.
function(_hitstream_instrument result like)
  set(objects)
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${like},COMPILE_DEFINITIONS>,EXCLUDE,WITH_CUDA>")
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER ${like}/${name} object)
    add_custom_command(OUTPUT ${object}.o DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM
      COMMENT "Instrumenting ${name}"
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${fuzz_compiler} -std=c++20 -w -O1 -gline-tables-only -fPIC -ffp-contract=off
        "-D$<JOIN:HITSTREAM_WITH_CUDA=0;${definitions},;-D>" "-I$<JOIN:$<TARGET_PROPERTY:${like},INCLUDE_DIRECTORIES>,;-I>"
        -MD -MF ${object}.d -c ${source} -o ${object}.o)
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${object}.o)
  endforeach()
  set(${result} ${objects} PARENT_SCOPE)
endfunction()

# Links `file` from instrumented objects and the libraries that follow them, each after the ones that use it.
function(_hitstream_link_instrumented target file flag objects)
  set(libraries)
  foreach(library IN LISTS ARGN)
    get_target_property(type ${library} TYPE)
    if(NOT type STREQUAL INTERFACE_LIBRARY)
      list(APPEND libraries $<TARGET_LINKER_FILE:${library}>)
    endif()
  endforeach()
  add_custom_command(OUTPUT ${file} DEPENDS ${objects} ${ARGN} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${fuzz_compiler} ${flag} ${objects} ${libraries} $<TARGET_LINKER_FILE:Hitstream::tracker>
      $<TARGET_LINKER_FILE:Hitstream::io> $<TARGET_LINKER_FILE:Hitstream::base>
      $<TARGET_LINKER_FILE:fmt::fmt> -Wl,-rpath,${PROJECT_BINARY_DIR}/lib -o ${file})
  add_custom_target(${target} DEPENDS ${file})
endfunction()

# fuzz/<name>, from <name>.cpp and the sources under TESTS, which are relative to the project. USES names every
# library that they call. A short run has RUNS inputs, and starts from the files in seeds/<name>, if there are any.
function(hitstream_fuzzer name)
  cmake_parse_arguments(arg "" "RUNS" "TESTS;USES" ${ARGN})
  # Never built: it gives clang-tidy and the instrumented build their flags.
  add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_link_libraries(fuzz_${name} PRIVATE Hitstream::base ${arg_USES})
  foreach(library IN LISTS arg_USES)
    # toml++ gives its definitions as options.
    get_target_property(options ${library} INTERFACE_COMPILE_OPTIONS)
    list(FILTER options INCLUDE REGEX "^-D")
    target_compile_definitions(fuzz_${name} PRIVATE ${options})
  endforeach()
  list(TRANSFORM arg_TESTS PREPEND ${PROJECT_SOURCE_DIR}/)
  _hitstream_instrument(objects fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp ${arg_TESTS})
  _hitstream_link_instrumented(fuzzer_${name} ${fuzz_directory}/${name} -fsanitize=fuzzer "${objects}" ${arg_USES})
  add_dependencies(fuzzers fuzzer_${name})
  file(APPEND ${fuzz_directory}/runs.txt "${name} ${arg_RUNS}\n")
endfunction()

file(WRITE ${fuzz_directory}/runs.txt "")
hitstream_fuzzer(RawFile RUNS 8000 TESTS src/phase1/RawFile.cpp src/phase1/Fragment.cpp src/base/ByteReader.cpp)
hitstream_fuzzer(RawStream RUNS 300 TESTS src/io/InputStream.cpp src/phase1/RawIndex.cpp src/phase1/RawReader.cpp
  src/io/detail/FramesAhead.cpp USES Hitstream::phase1 hitstream_zstd ZLIB::ZLIB)
hitstream_fuzzer(SmallFiles RUNS 4000
  TESTS src/tracker/BeamSpot.cpp src/phase1/Alignment.cpp src/phase1/FedList.cpp src/phase1/ExpectedCounts.cpp
    src/phase1/Skim.cpp
  USES Hitstream::phase1 hitstream_zstd)
hitstream_fuzzer(Conditions RUNS 600 TESTS src/phase1/CablingMap.cpp src/phase1/Gains.cpp src/phase1/Geometry.cpp
  USES test_chain Hitstream::generator Hitstream::phase1 Hitstream::framework Hitstream::device)
hitstream_fuzzer(EventList RUNS 20000 TESTS src/base/EventList.cpp)
hitstream_fuzzer(ResultTables RUNS 5000 TESTS src/cli/tools/compare/CsvFolder.cpp src/cli/tools/compare/HistogramFile.cpp
  src/results/csv/LooseMark.cpp)
hitstream_fuzzer(HitsFile RUNS 15000
  TESTS src/phase1/HitsFile.cpp src/phase1/HitReader.cpp src/phase1/HitTable.cpp src/io/TextTable.cpp
    src/io/TextLines.cpp src/io/ByteSource.cpp src/io/detail/CsvRow.cpp
  USES ICU::uc ZLIB::ZLIB)
hitstream_fuzzer(DetectorPage RUNS 8000
  TESTS src/tracker/Detector.cpp src/phase1/HitReader.cpp src/phase1/HitTable.cpp USES tomlplusplus::tomlplusplus)
hitstream_fuzzer(Expression RUNS 20000 TESTS src/framework/Expression.cpp USES Hitstream::framework)
hitstream_fuzzer(JobFile RUNS 10000 TESTS src/job/Description.cpp src/job/detail/MenuKeys.cpp
  USES Hitstream::framework tomlplusplus::tomlplusplus)
hitstream_fuzzer(Reconstruction RUNS 500
  USES test_chain Hitstream::generator Hitstream::phase1 Hitstream::framework Hitstream::device)

# The fuzzer of the reconstruction loads these in place of the standard plugins. The fits are left as they are: they
# have hardly a branch to follow, and take minutes to instrument.
set(uninstrumented fit/cpu/)
foreach(plugin raw-to-cluster rechit ntuplet vertex)
  get_target_property(sources plugin_${plugin} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX ${uninstrumented})
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/plugins/${plugin}/)
  _hitstream_instrument(objects plugin_${plugin} ${sources})
  list(APPEND objects "$<FILTER:$<TARGET_OBJECTS:plugin_${plugin}>,INCLUDE,${uninstrumented}>")
  _hitstream_link_instrumented(instrumented_${plugin} ${fuzz_directory}/${plugin}.so -shared "${objects}"
    Hitstream::phase1 Hitstream::framework Hitstream::device hwy::hwy)
  add_dependencies(instrumented_${plugin} plugin_${plugin})
  add_dependencies(fuzzer_Reconstruction instrumented_${plugin})
endforeach()
