add_library(hitstream_kernel INTERFACE)
add_library(Hitstream::kernel ALIAS hitstream_kernel)
target_link_libraries(hitstream_kernel INTERFACE Hitstream::base)
target_compile_definitions(hitstream_kernel INTERFACE HITSTREAM_WITH_CUDA=$<BOOL:${HITSTREAM_WITH_CUDA}>)

# Both backends must round alike, so neither compiler may fuse a multiplication and an addition by itself.
target_compile_options(hitstream_kernel INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>")
