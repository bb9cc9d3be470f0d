#pragma once

// Catch2 2 and 3 behind one header.

#include <string>

#if HITSTREAM_CATCH_VERSION >= 3
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#else
#include <catch2/catch.hpp>
#endif

namespace hitstream::test {

#if HITSTREAM_CATCH_VERSION >= 3
using Catch::Approx;
inline auto says(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }
#else
using Catch::Detail::Approx;
inline auto says(const std::string& text) { return Catch::Matchers::Contains(text); }
#endif

/// Notes that the running test cannot be done here; the caller then returns. If the program checked nothing else, it
/// exits with the status that CTest reports as skipped.
void skip(const std::string& reason);

}  // namespace hitstream::test
