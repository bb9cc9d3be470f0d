#pragma once

#include <cstdint>

#include "topology/DoubletKey.h"

namespace hitstream::pixel {

/// Two doublets that pass all cuts. The second starts where the first ends.
struct Connection {
  std::uint32_t inner;
  DoubletKey first;
  DoubletKey second;
};

}  // namespace hitstream::pixel
