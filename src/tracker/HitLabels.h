#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hitstream/base/Table.h"

namespace hitstream::pixel {

/// The columns of a user's table that are only passed on to the results. They stay on the host, so no kernel sees them.
struct HitLabels {
  static constexpr const char* kId = "hit_id";

  struct Column {
    std::string name;
    /// Of 64 bits. That in the layout of the product's port may be real where this is whole.
    ColumnType type;
    /// The bits of each hit's value.
    std::vector<std::uint64_t> values;
  };

  /// At least those of that layout.
  std::span<const Column> columns;
};

}  // namespace hitstream::pixel
