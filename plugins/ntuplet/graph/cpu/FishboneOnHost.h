#pragma once

#include <cstdint>
#include <span>

#include "topology/DoubletKey.h"

namespace hitstream::pixel {

struct HitPair {
  std::uint32_t inner;
  DoubletKey key;
};

/// Sets killed[i] to whether the fishbone kills doublet i. Those with the same outer hit must lie together.
void fishboneOnHost(const Hits& hits, std::span<const HitPair> doublets, float minCos2, std::uint8_t* killed);

}  // namespace hitstream::pixel
