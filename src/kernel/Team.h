#pragma once

#include <cstdint>

namespace hitstream {

/// A team runs an algorithm that is written once, as a sequence of loops whose iterations are independent. Each loop
/// is over before the next begins. This team is one CPU thread; BlockTeam, in Block.cuh, is a block of a GPU.
struct HostTeam {
  template <class F>
  void forEach(std::uint32_t size, F f) const {
    for (std::uint32_t i = 0; i < size; ++i) f(i);
  }

  /// Calls keep(i, rank) for each i that is selected(i), where rank counts those below it. Returns their number.
  /// Batch is for a GPU; see blockSelect().
  template <unsigned Batch = 1, class Selected, class Keep>
  std::uint32_t select(std::uint32_t size, Selected selected, Keep keep) const {
    std::uint32_t rank = 0;
    for (std::uint32_t i = 0; i < size; ++i) {
      if (selected(i)) keep(i, rank++);
    }
    return rank;
  }

  /// Writes to result[i] the sum of count(j) over j < i, and returns the sum of all. `count` may read result[i].
  template <unsigned Size, class Count>
  std::uint32_t starts(std::uint32_t* result, Count count) const {
    std::uint32_t total = 0;
    for (unsigned i = 0; i < Size; ++i) {
      const std::uint32_t own = count(i);
      result[i] = total;
      total += own;
    }
    return total;
  }

  /// True for exactly one member of the team.
  static bool leads() { return true; }
};

}  // namespace hitstream
