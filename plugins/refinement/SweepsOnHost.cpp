// On a CPU the rows are in order of z, so that the tracks of one vector have the same neighbours.

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "FitWeighedVertices.h"
#include "hitstream/kernel/Scratch.h"
#include "hitstream/kernel/Team.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "SweepsOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hitstream/kernel/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

using namespace hitstream::HWY_NAMESPACE;

static_assert(2 * kLanes <= Sweeps::kPadding);

void weighRows(const Sweeps& shared, std::uint32_t size, Spread spread, float scale2) {
  const Sweeps sweeps = shared;
  for (std::size_t first = 0; first < size + kLanes; first += kLanes) {
    forLanes(first, [&](std::size_t row) { sweeps.weigh(row, size, spread, scale2); });
  }
}

/// Calls f(first row, gap, neighbours) for vectors that start in rising gaps. Lanes past the end of the gap come again.
template <class F>
HWY_INLINE void forVectors(const Sweeps& sweeps, std::uint32_t size, Span<Component> vertices, F f) {
  const float* const zs = sweeps.tracks.firstColumn();
  for (std::size_t row = 0; row < size;) {
    const Gap gap = Gap::of(vertices, zs[row]);
    const Neighbours neighbours(vertices, gap.number);
    do {
      f(row, gap, neighbours);
      row += hn::CountTrue(Floats{}, hn::Le(hn::LoadU(Floats{}, zs + row), hn::Set(Floats{}, gap.end)));
    } while (zs[row] <= gap.end);
  }
}

/// The terms of one vertex, summed in each lane.
class LaneSums {
 public:
  /// So many terms fit.
  static constexpr unsigned kRoom = 256;

  HWY_INLINE void add(std::size_t lane, const Terms<std::int32_t>& terms) {
    sums_.share[lane] += terms.share;
    sums_.weight[lane] += terms.weight;
    sums_.moment[lane] += terms.moment;
    sums_.lossIfRemoved[lane] += terms.lossIfRemoved;
    sums_.lossIfMerged[lane] += terms.lossIfMerged;
  }

  HWY_INLINE Terms<long long> take() {
    return {take(sums_.share), take(sums_.weight), take(sums_.moment), take(sums_.lossIfRemoved),
            take(sums_.lossIfMerged)};
  }

 private:
  using Lanes = std::array<std::int32_t, kLanes>;

  static HWY_INLINE long long take(Lanes& lanes) {
    long long sum = 0;
    forLanes(0, [&](std::size_t lane) { sum += lanes[lane]; });
    lanes = {};
    return sum;
  }

  HWY_ALIGN Terms<Lanes> sums_{};
};

void shareRows(const Sweeps& shared, std::uint32_t size, Span<Component> vertices) {
  constexpr unsigned kReach = Neighbours::kReach;
  const Sweeps sweeps = shared;
  // The k-th neighbour of gap g has ring[(g + k) % kReach].
  std::array<LaneSums, kReach> ring;
  std::uint32_t current = 0;
  const auto empty = [&](std::uint32_t count) HWY_ATTR {
    for (unsigned k = 0; k < std::min(count, kReach); ++k) {
      const Terms<long long> terms = ring[(current + k) % kReach].take();
      if (const std::uint32_t v = Neighbours::vertexOf(current, k); v < vertices.size()) terms.addTo(vertices[v]);
    }
  };
  unsigned vectors = 0;
  forVectors(sweeps, size, vertices, [&](std::size_t first, Gap gap, const Neighbours& neighbours) HWY_ATTR {
    empty(++vectors % LaneSums::kRoom == 0 ? kReach : gap.number - current);
    current = gap.number;
    forLanes(0, [&](std::size_t lane) HWY_ATTR {
      const WeighedTrack track = sweeps.tracks[first + lane];
      neighbours.share(track, track.z <= gap.end, [&](unsigned k, const Terms<std::int32_t>& terms) HWY_ATTR {
        ring[(gap.number + k) % kReach].add(lane, terms);
      });
    });
  });
  empty(kReach);
}

void judgeRows(const Sweeps& shared, std::uint32_t size, Span<Component> vertices) {
  const Sweeps sweeps = shared;
  forVectors(sweeps, size, vertices, [&](std::size_t first, Gap /*gap*/, const Neighbours& neighbours) HWY_ATTR {
    forLanes(first, [&](std::size_t row) { sweeps.judge(row, neighbours); });
  });
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {
namespace {

HWY_EXPORT(weighRows);
HWY_EXPORT(shareRows);
HWY_EXPORT(judgeRows);

struct SweepingCore : HostTeam {
  /// A radix sort of keys that hold a z above a track's number.
  static void arrange(const Sweeps& sweeps, std::uint32_t size) {
    constexpr unsigned kDigitBits = 11;
    constexpr std::uint32_t kDigits = 1U << kDigitBits;
    constexpr std::uint32_t kSign = 1U << 31;
    auto& [keys, sorted] = threadScratch<std::array<std::vector<std::uint64_t>, 2>>();
    keys.resize(size);
    sorted.resize(size);
    for (std::uint32_t i = 0; i < size; ++i) {
      const auto bits = math::bitCast<std::uint32_t>(sweeps.zs[i]);
      keys[i] = std::uint64_t{bits ^ ((0U - (bits >> 31)) | kSign)} << 32 | i;
    }
    for (unsigned shift = 32; shift < 64; shift += kDigitBits) {
      std::array<std::uint32_t, kDigits> places{};
      for (const std::uint64_t key : keys) ++places[(key >> shift) % kDigits];
      std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
      for (const std::uint64_t key : keys) sorted[places[(key >> shift) % kDigits]++] = key;
      keys.swap(sorted);
    }
    for (std::uint32_t row = 0; row < size; ++row) sweeps.rows[static_cast<std::uint32_t>(keys[row])] = row;
    for (std::uint32_t row = size; row < size + Sweeps::kPadding; ++row) {
      sweeps.enter(row, {2 * Clues::kFarthest, 0, 1, 1, 1, 1, 1, 1});
    }
  }

  static void weigh(const Sweeps& sweeps, std::uint32_t size, Spread spread, float scale2) {
    HWY_DYNAMIC_DISPATCH(weighRows)(sweeps, size, spread, scale2);
  }

  static void share(const Sweeps& sweeps, std::uint32_t size, Span<Component> vertices) {
    HWY_DYNAMIC_DISPATCH(shareRows)(sweeps, size, vertices);
  }

  static void judge(const Sweeps& sweeps, std::uint32_t size, Span<Component> vertices) {
    HWY_DYNAMIC_DISPATCH(judgeRows)(sweeps, size, vertices);
  }
};

}  // namespace

void FitWeighedVertices::onHost(const KernelContext& /*context*/) const {
  const FitWeighedVertices self = *this;
  self.run(SweepingCore{});
}

}  // namespace hitstream::pixel
#endif
