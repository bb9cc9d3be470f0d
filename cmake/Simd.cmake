# The instruction sets that Highway need not compile for. Among its flags, the better sets have the lower bits.

set(processor "")
if(HITSTREAM_THIS_MACHINE)
  file(STRINGS /proc/cpuinfo processor REGEX "^flags" LIMIT_COUNT 1)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Our SIMD code needs vectors whose size the compiler knows.
  set(unused_simd "(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
elseif(processor MATCHES " avx512f")
  set(unused_simd "(HWY_SSSE3|HWY_SSE4|(HWY_AVX3-1))")
elseif(processor MATCHES " avx2" OR HITSTREAM_SANITIZE STREQUAL thread)
  # Threads share the same data with every instruction set.
  set(unused_simd "(HWY_SSSE3|HWY_SSE4|(HWY_AVX2-1))")
elseif(HITSTREAM_SANITIZE)
  # One instruction set for each size of vector.
  set(unused_simd "(HWY_SSSE3|(HWY_AVX3-1))")
endif()
if(unused_simd)
  target_compile_definitions(hwy::hwy INTERFACE "HWY_DISABLED_TARGETS=${unused_simd}")
endif()
