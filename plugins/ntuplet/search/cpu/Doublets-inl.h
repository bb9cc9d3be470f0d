// Finds the doublets on one side of many middle hits. Its bounds err on the wide side, rounding included, so they never
// change a result.

#if defined(HITSTREAM_SEARCH_DOUBLETS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_SEARCH_DOUBLETS_INL_H
#undef HITSTREAM_SEARCH_DOUBLETS_INL_H
#else
#define HITSTREAM_SEARCH_DOUBLETS_INL_H
#endif

#include <algorithm>
#include <array>
#include <vector>

#include "hitstream/kernel/Compressor-inl.h"
#include "search/cpu/SortedOnHost.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {

using namespace hitstream::HWY_NAMESPACE;

using Vector = hn::Vec<Floats>;
static_assert(kLanes <= SortedOnHost::kPadding);

/// The relative error that the bounds allow for.
inline constexpr float kRounding = 1e-6F;

/// A step tries one vector of hits against one middle hit. All steps are planned first and then taken in one loop, so
/// that no branch depends on the size of a window.
template <bool Incoming>
class Side {
 public:
  static constexpr std::uint32_t kMostMiddles = 64;

  void begin(const Search& search, const SortedOnHost& sorted, const Junction& junction) {
    cuts_ = search.doubletCuts;
    windows_.clear();
    farthest_ = 0;
    for (std::uint32_t left = Incoming ? junction.incoming : junction.outgoing; left != 0; left &= left - 1) {
      LayerPair pair = search.topology.pairs[math::lowestBit(left)];
      if (!cuts_.z0Cut) pair.maxDeltaR = INFINITY;
      if (!Incoming) farthest_ = std::max(farthest_, pair.maxDeltaR);
      windows_.push_back({pair, sorted.bins(Incoming ? pair.innerList : pair.outer), {}, {}});
    }
    // The windows of one hit lie in different lists.
    const std::size_t room = kStepsAtOnce + sorted.tags.size() / kLanes + windows_.size() + kLanes;
    if (sources_.size() >= room) return;
    places_.resize(room);
    sources_.resize(room);
  }

  /// Finds the doublets of at least one and at most `count` hits, from place `first` on. Those that are not wanted(i)
  /// get none. Returns the number of hits.
  template <class Wanted>
  HWY_INLINE std::uint32_t find(const SortedOnHost& sorted, std::uint32_t first, std::uint32_t count, Wanted wanted) {
    std::size_t steps = 0;
    std::uint32_t middles = 0;
    findBins(sorted, first, count);
    for (; middles < count && steps < kStepsAtOnce; ++middles) steps = plan(middles, wanted(middles), steps);
    reserve(steps * kLanes + kLanes);
    std::fill_n(starts_.begin(), middles + 1, 0);
    scan(sorted, first, steps);
    // Those without a step have been passed over.
    for (std::uint32_t i = 0; i < middles; ++i) starts_[i + 1] = std::max(starts_[i], starts_[i + 1]);
    boundLengths(starts_[middles]);
    return middles;
  }

  /// The doublets of middle hit i run from start(i) to start(i + 1).
  std::uint32_t start(std::uint32_t i) const { return starts_[i]; }

  // From the inner hit to the outer one.
  std::vector<float> deltaR;
  std::vector<float> deltaZ;
  /// At least the length in r-z.
  std::vector<float> length;
  /// The HitTag of the hit that is not the middle one.
  std::vector<std::uint32_t> tags;

 private:
  /// Their doublets should stay in the nearest cache.
  static constexpr std::size_t kStepsAtOnce = 4096 / kLanes;
  static constexpr unsigned kWindowBits = 8;
  static_assert(kMaxPairs <= 1U << kWindowBits);

  template <class T>
  using ByMiddle = std::array<T, kMostMiddles>;

  struct Window {
    LayerPair pair;
    const std::uint32_t* bins;
    // The bins that are to be searched.
    ByMiddle<std::int32_t> first;
    ByMiddle<std::int32_t> end;
  };

  HWY_INLINE void findBins(const SortedOnHost& sorted, std::uint32_t place, std::uint32_t count) {
    const DoubletCuts cuts = cuts_;
    const float farthest = farthest_;
    const float rounding = cuts.z0Cut ? kRounding : INFINITY;
    const float* rs = &sorted.r[place];
    const float* zs = &sorted.z[place];
    const float* phis = &sorted.phi[place];
    const float* lengths = &sorted.length[place];
    for (std::size_t first = 0; first < count; first += kLanes) {
      forLanes(first, [&](std::size_t i) {
        const float outermost = rs[i] + farthest;
        slack_[i] = rounding * (1.F + outermost) * (math::abs(zs[i]) + cuts.maxZ0);
        // Where r_inner r_outer is a small fraction of the squared diameter, the pT cut bounds the angle by a constant.
        phiPerReach_[i] =
            math::choose(rs[i] * outermost < DoubletCuts::kSmallRadii * cuts.minDiameter2, cuts.phiPerReach, INFINITY);
      });
      for (Window& window : windows_) {
        const LayerPair pair = window.pair;
        forLanes(first, [&](std::size_t i) {
          const std::uint32_t open =
              maskOf(Incoming || DoubletCuts::mayStart(SearchHit{0, zs[i], 0, lengths[i]}, pair));
          window.first[i] = SortedOnHost::binOf(static_cast<int>(phis[i] - pair.maxDeltaPhi)) & static_cast<int>(open);
          window.end[i] =
              (SortedOnHost::binOf(static_cast<int>(phis[i] + pair.maxDeltaPhi)) + 1) & static_cast<int>(open);
        });
      }
    }
  }

  /// Adds the steps of a middle hit to those so far, and returns the new number.
  HWY_INLINE std::size_t plan(std::uint32_t middle, bool wanted, std::size_t steps) {
    const Ints d;
    const auto offsets = hn::Iota(d, 0) * hn::Set(d, kLanes);
    const std::uint32_t kept = 0U - static_cast<std::uint32_t>(wanted);
    std::int32_t* places = places_.data();
    std::int32_t* sources = sources_.data();
    auto source = hn::Set(d, static_cast<std::int32_t>(middle << kWindowBits));
    for (const Window& window : windows_) {
      const std::uint32_t begin = window.bins[window.first[middle]];
      const std::size_t count = (window.bins[window.end[middle]] - begin + kLanes - 1) / kLanes & kept;
      std::size_t done = 0;
      do {
        hn::StoreU(hn::Set(d, static_cast<std::int32_t>(begin + done * kLanes)) + offsets, d, places + steps + done);
        hn::StoreU(source, d, sources + steps + done);
        done += kLanes;
      } while (HWY_UNLIKELY(done < count));
      steps += count;
      source += hn::Set(d, 1);
    }
    return steps;
  }

  HWY_NOINLINE void scan(const SortedOnHost& sorted, std::size_t first, std::size_t steps) {
    const Floats d;
    // Vector stores may alias anything, so the addresses are read first.
    const float* rs = sorted.r.data();
    const float* zs = sorted.z.data();
    const float* phis = sorted.phi.data();
    const float* lengths = sorted.length.data();
    const std::uint32_t* tagsIn = sorted.tags.data();
    const std::int32_t* places = places_.data();
    const std::int32_t* sources = sources_.data();
    const Window* windows = windows_.data();
    float* deltaROut = deltaR.data();
    float* deltaZOut = deltaZ.data();
    std::uint32_t* tagsOut = tags.data();
    const Vector maxZ0 = hn::Set(d, cuts_.maxZ0);
    const auto outwards = [&](const float* others, float middle) HWY_ATTR {
      return Incoming ? hn::Set(d, middle) - hn::LoadU(d, others) : hn::LoadU(d, others) - hn::Set(d, middle);
    };
    std::size_t size = 0;
    for (std::size_t step = 0; step < steps; ++step) {
      const std::int32_t place = places[step];
      const auto source = static_cast<std::uint32_t>(sources[step]);
      const std::size_t i = source >> kWindowBits;
      const SearchHit middle{rs[first + i], zs[first + i], phis[first + i], lengths[first + i]};
      const LayerPair& pair = windows[source % (1U << kWindowBits)].pair;
      const Vector dr = outwards(rs + place, middle.r);
      const Vector dz = outwards(zs + place, middle.z);
      const Vector z0 = hn::NegMulAdd(dz, hn::Set(d, middle.r), dr * hn::Set(d, middle.z));
      const Vector reach = hn::MulAdd(dr, maxZ0, hn::Set(d, slack_[i]));
      // This also rejects what lies beyond the end of the window.
      const Vector maxDeltaPhi = hn::Min(reach * hn::Set(d, phiPerReach_[i]), hn::Set(d, pair.maxDeltaPhi));
      auto pass = hn::And(hn::Abs(z0) <= reach, dr <= hn::Set(d, pair.maxDeltaR));
      pass = hn::And(pass, hn::Abs(outwards(phis + place, middle.phi)) <= maxDeltaPhi);
      pass = hn::AndNot(hn::Abs(outwards(lengths + place, middle.length)) > hn::Set(d, pair.maxLengthDifference), pass);

      const Compressor<> compress(pass);
      const hn::RebindToUnsigned<Floats> words;
      const Vector found = compress(hn::BitCast(d, hn::LoadU(words, tagsIn + place)));
      hn::StoreU(compress(dr), d, deltaROut + size);
      hn::StoreU(compress(dz), d, deltaZOut + size);
      hn::StoreU(hn::BitCast(words, found), words, tagsOut + size);
      size += hn::CountTrue(d, pass);
      starts_[i + 1] = static_cast<std::uint32_t>(size);
    }
  }

  HWY_INLINE void boundLengths(std::size_t size) {
    // An octagon round the circle spares the root.
    constexpr float kTanPi8 = 0.4143F;
    const Floats d;
    for (std::size_t i = 0; i < size; i += kLanes) {
      const Vector dr = hn::LoadU(d, &deltaR[i]);
      const Vector dz = hn::Abs(hn::LoadU(d, &deltaZ[i]));
      hn::StoreU(hn::MulAdd(hn::Min(dr, dz), hn::Set(d, kTanPi8), hn::Max(dr, dz)), d, &length[i]);
    }
  }

  void reserve(std::size_t room) {
    if (tags.size() >= room) return;
    for (auto* column : {&deltaR, &deltaZ, &length}) column->resize(room);
    tags.resize(room);
  }

  DoubletCuts cuts_{};
  std::vector<Window> windows_;
  /// The most that r can rise from the middle hit.
  float farthest_ = 0;
  // With reach = maxZ0 * deltaR + slack, a doublet has abs(z0) * deltaR <= reach, and deltaPhi <= reach * phiPerReach.
  ByMiddle<float> slack_{};
  ByMiddle<float> phiPerReach_{};
  std::array<std::uint32_t, kMostMiddles + 1> starts_{};
  // For each step: where its hits start, and its middle hit and window.
  std::vector<std::int32_t> places_;
  std::vector<std::int32_t> sources_;
};

}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
