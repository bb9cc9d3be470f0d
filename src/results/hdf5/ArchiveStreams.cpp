// Debian compiles HDF5's archive for programs, where stdout and stderr lie at a fixed distance from the code. To put it
// in a shared library, the linker's --wrap points it at these copies instead. See cmake/Hdf5.cmake.

#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
extern std::FILE* __real_stdout;
extern std::FILE* __real_stderr;
[[gnu::visibility("hidden")]] std::FILE* __wrap_stdout = __real_stdout;
[[gnu::visibility("hidden")]] std::FILE* __wrap_stderr = __real_stderr;
}
// NOLINTEND(readability-identifier-naming)
