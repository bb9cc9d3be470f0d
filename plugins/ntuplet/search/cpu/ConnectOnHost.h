#pragma once

#include "graph/cpu/Connection.h"
#include "search/Search.h"

namespace hitstream::pixel {

/// The search, with SIMD over the hits in a window and over the doublets of a hit.
struct ConnectOnHost {
  static constexpr const char* kName = "ConnectOnHost";

  Search search;
  List<Connection> connections;

  void onHost(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
