# What release 0.1 promised under names that have changed since: its headers, without hitstream/ in front, and the
# target Hitstream::pixel. Nothing in this tree uses them.
add_library(hitstream_pixel INTERFACE)
add_library(Hitstream::pixel ALIAS hitstream_pixel)
set_target_properties(hitstream_pixel PROPERTIES EXPORT_NAME pixel)
target_link_libraries(hitstream_pixel INTERFACE Hitstream::phase1)
target_include_directories(hitstream_base INTERFACE $<INSTALL_INTERFACE:include/hitstream/compat>)
target_link_libraries(hitstream_base INTERFACE $<INSTALL_INTERFACE:Hitstream::io>)
install(TARGETS hitstream_pixel EXPORT HitstreamTargets)
