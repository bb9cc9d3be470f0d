add_subdirectory(run)
add_subdirectory(ranges)
add_subdirectory(tool)
