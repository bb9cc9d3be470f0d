#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "Kernels.h"

namespace hitstream::pixel {

/// The digis of each module, as a chain of stretches of the word list.
class ModuleRuns {
 public:
  void clear() {
    runs_.clear();
    first_.fill(kNone);
  }

  /// Stretches must come in order.
  void add(unsigned module, std::uint32_t begin, std::uint32_t end) {
    const auto index = static_cast<std::uint32_t>(runs_.size());
    (first_[module] == kNone ? first_[module] : runs_[last_[module]].next) = index;
    last_[module] = index;
    runs_.push_back({begin, end, kNone});
  }

  bool has(unsigned module) const { return first_[module] != kNone; }

  template <class F>
  HS_INLINE void forEach(unsigned module, F f) const {
    for (std::uint32_t run = first_[module]; run != kNone; run = runs_[run].next) f(runs_[run].begin, runs_[run].end);
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
    std::uint32_t next;
  };

  std::vector<Run> runs_;
  std::array<std::uint32_t, kModules> first_{};
  std::array<std::uint32_t, kModules> last_{};
};

/// Writes the digis and the errors, and lists where the digis of each module lie.
void unpackOnHost(const KernelContext& context, const Unpacking& unpacking, ModuleRuns& runs);

}  // namespace hitstream::pixel
