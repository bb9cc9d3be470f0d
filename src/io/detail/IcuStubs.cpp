// What lets Debian's archive of ICU go into a shared library, and without its data. See cmake/Text.cmake.

#include <unicode/utypes.h>

#include <array>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
/// ICU takes data without a valid header for none.
alignas(16) [[gnu::visibility("hidden")]] extern const std::array<char, 64> U_ICUDATA_ENTRY_POINT{};
/// The archive expects these at a fixed distance from its code. Only its clocks read them.
[[gnu::visibility("hidden")]] long __wrap___timezone = 0;
[[gnu::visibility("hidden")]] std::array<const char*, 2> __wrap_tzname{"", ""};
}
// NOLINTEND(readability-identifier-naming)
