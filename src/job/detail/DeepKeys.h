#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "hitstream/base/Error.h"

namespace hitstream::job {

/// Where the TOML string or comment that starts at `at` ends.
inline std::size_t endOfText(std::string_view toml, std::size_t at) {
  const char quote = toml[at];
  if (quote == '#') return std::min(toml.find('\n', at), toml.size());
  const std::string triple(3, quote);
  const bool isLong = toml.substr(at).starts_with(triple);
  for (at += isLong ? triple.size() : 1; at < toml.size(); ++at) {
    if (quote == '"' && toml[at] == '\\') {
      ++at;
    } else if (!isLong && toml[at] == quote) {
      return at + 1;
    } else if (toml.substr(at).starts_with(triple)) {
      return std::min(toml.find_first_not_of(quote, at), toml.size());
    }
  }
  return toml.size();
}

/// toml++ limits the nesting of values, but recurses without a limit for the parts of a dotted key.
inline void refuseDeepKeys(std::string_view toml, const std::string& name) {
  constexpr unsigned kMostParts = 16;
  unsigned parts = 1;
  for (std::size_t at = 0; at < toml.size();) {
    const char c = toml[at];
    at = c == '"' || c == '\'' || c == '#' ? endOfText(toml, at) : at + 1;
    if (c == '=' || c == ',' || c == '\n') parts = 1;
    if (c != '.' || ++parts <= kMostParts) continue;
    throw InputError("{}:{}: a key has more than {} parts", name, 1 + std::ranges::count(toml.substr(0, at), '\n'),
                     kMostParts);
  }
}

}  // namespace hitstream::job
