#pragma once

#include <vector>

#include "hitstream/ranges/Network.h"

namespace hitstream {

/// The GPUs, of the `gpus` on its machine, that a rank uses. Fewer ranks than GPUs share them out, and more ranks share
/// a GPU. Neighbouring ranks get neighbouring GPUs, since both usually sit on one socket.
inline std::vector<int> gpusOfRank(NodePlace place, unsigned gpus) {
  const unsigned first = place.rank * gpus / place.ranks;
  const unsigned end = (place.rank + 1) * gpus / place.ranks;
  std::vector<int> chosen{static_cast<int>(first)};
  for (unsigned gpu = first + 1; gpu < end; ++gpu) chosen.push_back(static_cast<int>(gpu));
  return chosen;
}

}  // namespace hitstream
