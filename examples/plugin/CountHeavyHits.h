#pragma once

#include "hitstream/base/Table.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Hits.h"

/// The product: a view of memory that the event owns.
struct HeavyHits {
  hitstream::Span<std::uint32_t> count;

  // These two let --keep heavy write it.
  std::uint32_t size() const { return count.size(); }
  static void columns(hitstream::Columns<HeavyHits>& columns) {
    columns.add("count", "", "hits with a high charge",
                [](const HeavyHits& heavy, auto row) { return heavy.count[row]; });
  }

  template <class F>
  void visit(F&& f) {
    f(count);
  }
};

/// The kernel: its arguments, the work for one hit, and a traversal for each backend.
struct CountHeavyHits {
  static constexpr const char* kName = "CountHeavyHits";
  static constexpr unsigned kThreads = 256;

  hitstream::pixel::Hits hits;
  hitstream::Span<const std::uint32_t> thresholds;
  HeavyHits heavy;

  HS_INLINE void count(std::uint32_t hit) const {
    if (hits.charges[hit] > thresholds[hits.shapes[hit].module]) hitstream::atomic::add(heavy.count[0], 1U);
  }

  void onHost(const hitstream::KernelContext& /*context*/) const {
    for (std::uint32_t hit = 0; hit < hits.size(); ++hit) count(hit);
  }

  HS_DEVICE void onDevice(const hitstream::KernelContext& context) const;
};
