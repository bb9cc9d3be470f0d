add_subdirectory(run)
add_subdirectory(tool)
