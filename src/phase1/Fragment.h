#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {

/// A defect in the headers or trailers of a fragment.
struct FragmentError {
  unsigned fedId;
  ErrorType type;

  bool operator==(const FragmentError&) const = default;
};

using FragmentErrors = std::vector<FragmentError>;

/// The bytes between a fragment's headers and its trailers. Defects are appended to `errors`. The payload is empty if
/// the fragment is, if it has the CRC error flag, or if it is too short for its headers and trailers.
std::span<const std::byte> payloadOf(unsigned fedId, std::span<const std::byte> fragment, FragmentErrors& errors);

}  // namespace hitstream::pixel
