#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hitstream/base/Error.h"

namespace hitstream {

/// The value of an option. CLI11 would wrap a negative number round, read 010 as octal, and take an empty value for 0.
template <class T>
T numberOf(std::string_view option, std::string_view text) {
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) throw InputError("{} {} is out of range", option, text);
  if (error != std::errc{} || stop != text.data() + text.size()) {
    throw InputError("{} needs {}, not '{}'", option, std::is_integral_v<T> ? "a whole number from 0 up" : "a number",
                     text);
  }
  return value;
}

/// The values of an option that takes several.
template <class T>
std::vector<T> numbersOf(std::string_view option, std::string_view text, char separator = ',') {
  std::vector<T> values;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::string_view part = text.substr(begin, text.find(separator, begin) - begin);
    values.push_back(numberOf<T>(option, part.substr(std::min(part.size(), part.find_first_not_of(' ')))));
    begin += part.size() + 1;
  }
  return values;
}

}  // namespace hitstream
