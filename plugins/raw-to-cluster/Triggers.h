#pragma once

// The number of the trigger that a fragment belongs to.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "hitstream/base/ByteReader.h"
#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {

/// Nothing if it has no sound header.
inline std::optional<std::uint32_t> triggerOf(std::span<const std::byte> fragment) {
  constexpr unsigned kShift = 32;
  constexpr std::uint64_t kMask = 0xffffff;
  if (fragment.size() < sizeof(FedHeader)) return std::nullopt;
  const FedHeader header{loadUnaligned<std::uint64_t>(fragment.data())};
  return header.hasMarker() ? std::optional(static_cast<std::uint32_t>(header.bits >> kShift & kMask)) : std::nullopt;
}

/// The number that most fragments have; of several such, the lowest.
inline std::optional<std::uint32_t> commonTrigger(const std::array<std::span<const std::byte>, kFeds>& fragments) {
  std::array<std::uint32_t, kFeds> numbers{};
  auto* end = numbers.data();
  for (const auto fragment : fragments) {
    if (const auto number = triggerOf(fragment)) *end++ = *number;
  }
  if (!std::is_sorted(numbers.data(), end)) std::sort(numbers.data(), end);
  std::optional<std::uint32_t> common;
  std::ptrdiff_t most = 0;
  for (auto* first = numbers.data(); first != end;) {
    auto* const last = std::upper_bound(first, end, *first);
    if (last - first > most) common = *first;
    most = std::max(most, last - first);
    first = last;
  }
  return common;
}

}  // namespace hitstream::pixel
