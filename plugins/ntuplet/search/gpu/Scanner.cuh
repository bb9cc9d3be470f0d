#pragma once

// The first sieve of the GPU's search: which hits in the windows of a middle hit may form a doublet with it.

#include <cuda_fp16.h>

#include "hitstream/kernel/Block.cuh"
#include "search/gpu/Connect.h"

namespace hitstream::pixel {

/// The cuts of DoubletCuts::mayPair() around one middle hit, in half precision, for two other hits at once. They err
/// on the wide side, rounding included. With dr the difference in r, a hit may form a doublet unless
///
///   abs(z - r * slope) * scale > dr  or  abs(arc - middle's arc) > dr  or  abs(extra - centre) > limit.
///
/// `arc` is the azimuth in units of the dr that the pT cut asks for. It is folded to and fro, which keeps it small, has
/// no seam, and never makes a difference larger. `extra` is the cluster's length where pairs compare that, and
/// otherwise r.
class HalfBounds {
 public:
  static HS_DEVICE_INLINE HitCouple::Halves halvesOf(const DoubletCuts& cuts, const SearchHit& a, const SearchHit& b,
                                                     bool lengths) {
    const auto both = [](float low, float high) {
      // Before CUDA 12.3 the conversion is ambiguous in the form of a cast.
      const __half2_raw raw = __floats2half2_rn(low, high);
      return math::bitCast<std::uint32_t>(raw);
    };
    return {both(a.r, b.r), both(a.z, b.z), both(arcOf(cuts, a), arcOf(cuts, b)),
            lengths ? both(lengthOf(a), lengthOf(b)) : both(a.r, b.r)};
  }

  HS_DEVICE_INLINE HalfBounds(const DoubletCuts& cuts, const LayerPair& pair, const SearchHit& middle, bool incoming) {
    // Within these, in cm, no number of a true doublet is too large for half precision.
    constexpr float kLeastR = 1;
    constexpr float kFarthest = 100;
    const bool bounded = cuts.z0Cut & (middle.r >= kLeastR) & (fmaxf(middle.r, fabsf(middle.z)) <= kFarthest);
    const float outermost = middle.r + (incoming ? 0.F : pair.maxDeltaR);
    const float inverseZ0 = roughInverse(cuts.maxZ0);
    // The z test rounds three terms of the size r z / maxZ0 and six of the size r; the arc test rounds two arcs.
    const float slack =
        kRounding * fmaf(outermost, fmaf(3 * inverseZ0, fabsf(middle.z), 7.F), kFold * arcPerUnit(cuts));
    const float sign = incoming ? -1.F : 1.F;
    // Where r_inner r_outer is a small fraction of the squared diameter, the pT cut bounds the angle by a constant.
    const float arcWeight = middle.r * outermost < DoubletCuts::kSmallRadii * cuts.minDiameter2 ? 1.F : 0.F;
    const bool lengths = pair.outer < kBarrelLayers;

    sign_ = __float2half2_rn(sign);
    offset_ = __float2half2_rn(bounded ? fmaf(-sign, middle.r, slack) : INFINITY);
    slope_ = __float2half2_rn(-middle.z * roughInverse(middle.r));
    scale_ = __float2half2_rn(middle.r * inverseZ0);
    arcWeight_ = __float2half2_rn(arcWeight);
    arc_ = __float2half2_rn(-arcWeight * arcOf(cuts, middle));
    centre_ = __float2half2_rn(lengths ? lengthOf(middle) : middle.r);
    limit_ = __float2half2_rn(lengths ? pair.maxLengthDifference : bounded ? pair.maxDeltaR + slack : INFINITY);
  }

  /// Sets the half of the result that stands for a hit that cannot form a doublet. A NaN rules nothing out.
  HS_DEVICE_INLINE std::uint32_t rulesOut(const HitCouple& couple) const {
    const uint4 loaded = __ldg(reinterpret_cast<const uint4*>(&couple.halves));
    const auto halves = [](std::uint32_t word) { return __half2(math::bitCast<__half2_raw>(word)); };
    const __half2 dr = __hfma2(halves(loaded.x), sign_, offset_);
    const __half2 miss = __hmul2(__hfma2(halves(loaded.x), slope_, halves(loaded.y)), scale_);
    const __half2 arc = __hfma2(halves(loaded.z), arcWeight_, arc_);
    return __hgt2_mask(__habs2(miss), dr) | __hgt2_mask(__habs2(arc), dr) |
           __hgt2_mask(__habs2(__hsub2(halves(loaded.w), centre_)), limit_);
  }

 private:
  /// Half precision rounds by at most 2^-11; the rest is margin.
  static constexpr float kRounding = 1.1F / 2048;
  /// The azimuth between two folds.
  static constexpr int kFold = kAzimuthTurn / 8;

  static HS_DEVICE_INLINE float arcPerUnit(const DoubletCuts& cuts) {
    return roughInverse(cuts.phiPerReach * cuts.maxZ0);
  }

  static HS_DEVICE_INLINE float arcOf(const DoubletCuts& cuts, const SearchHit& hit) {
    const int folded = abs((static_cast<int>(hit.phi) & (2 * kFold - 1)) - kFold) - kFold / 2;
    return static_cast<float>(folded) * arcPerUnit(cuts);
  }

  static HS_DEVICE_INLINE float lengthOf(const SearchHit& hit) {
    constexpr float kLargestExact = 2048;
    return hit.length > kLargestExact ? kLargestExact : hit.length;
  }

  __half2 sign_, offset_, slope_, scale_, arcWeight_, arc_, centre_, limit_;
};

/// Removes the highest bit, and returns its number. Without one it returns ~0.
HS_DEVICE_INLINE unsigned takeHighestBit(std::uint32_t& bits) {
  unsigned bit;
  asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(bits));
  bits ^= __funnelshift_lc(0, 1, bit);
  return bit;
}

/// The lowest `count` bits, or all.
HS_DEVICE_INLINE std::uint32_t lowBits(unsigned count) { return __funnelshift_lc(kWholeWarp, 0, count); }

/// Of the hit that lies `offset` places after the first of `couples`.
HS_DEVICE_INLINE HitCouple::Point pointAt(const HitCouple* couples, std::uint32_t offset) {
  constexpr unsigned kPerPlace = sizeof(HitCouple) / sizeof(float2) / 2;
  const float2 loaded = __ldg(reinterpret_cast<const float2*>(couples->points) + (offset * kPerPlace - offset % 2));
  return {loaded.x, loaded.y};
}

/// Up to 32 hits that lie within the bounds of a middle hit: bit i stands for place first + i. `first` is even.
struct Chunk {
  static constexpr unsigned kOffsetBits = 5;
  static constexpr unsigned kPlaces = 1U << kOffsetBits;

  std::uint32_t first = 0;
  std::uint32_t bits = 0;
};

/// One of `count` equal stretches of every window.
struct Slice {
  unsigned index;
  unsigned count;
};

/// Walks the windows on one side of the warp's middle hits, a chunk at a time. The lanes take each pair together.
template <bool Incoming>
class Scanner {
 public:
  /// `pairs` are those of the whole warp; a lane that is not `active` finds nothing.
  HS_DEVICE_INLINE Scanner(std::uint32_t pairs, Slice slice, bool active)
      : pairsLeft_(pairs), slice_(slice), active_(active) {}

  /// Replaces the last chunk. Returns false when no lane has anything left; otherwise some lane has a hit.
  HS_DEVICE_INLINE bool next(const Connect& kernel, const SearchHit& middle, Chunk& chunk) {
    while (true) {
      chunk = {chunk.first + Chunk::kPlaces, ahead_};
      ahead_ = 0;
      if (anyLane(chunk.bits != 0)) return true;
      while (!anyLane(place_ < end_)) {
        if (!openWindows(kernel, middle)) return false;
      }
      chunk = scan(kernel, middle);
      if (anyLane(chunk.bits != 0)) return true;
    }
  }

 private:
  static constexpr unsigned kScanned = 2 * Chunk::kPlaces;
  static_assert(SortedHits::kPadding >= kScanned + 2);

  /// Finds two chunks at once, since setting the bounds costs as much as a fourth of one.
  HS_DEVICE_INLINE Chunk scan(const Connect& kernel, const SearchHit& middle) {
    constexpr unsigned kGroup = 8;
    const HalfBounds bounds(kernel.search.doubletCuts, kernel.search.topology.pairs[pair_], middle, Incoming);
    const std::uint32_t first = place_ & ~1U;
    const unsigned places = min(end_ - first, kScanned);
    const unsigned most = warpMax(places);
    const HitCouple* couples = &kernel.sorted.couples[first / 2];
    std::uint64_t out = 0;
#pragma unroll 1
    for (unsigned done = 0; done < most; done += kGroup, couples += kGroup / 2) {
      std::uint32_t group = 0;
#pragma unroll
      for (unsigned i = 0; i < kGroup; i += 2) group |= bounds.rulesOut(couples[i / 2]) & (0x20001U << i);
      out |= std::uint64_t{(group | group >> 16) & 0xff} << done;
    }
    // A window that starts at an odd place lacks the first hit of its first couple.
    const std::uint32_t bits = ~static_cast<std::uint32_t>(out) & lowBits(places) & ~(place_ % 2);
    ahead_ = ~static_cast<std::uint32_t>(out >> Chunk::kPlaces) & lowBits(places - min(places, Chunk::kPlaces));
    place_ = first + places;
    return {first, bits};
  }

  /// A window that lies across the seam of the azimuth is walked in two halves.
  HS_DEVICE_INLINE bool openWindows(const Connect& kernel, const SearchHit& middle) {
    const bool secondHalves = anyLane(secondHalfDue_);
    if (!secondHalves) {
      if (pairsLeft_ == 0) return false;
      pair_ = takeHighestBit(pairsLeft_);
    }
    const LayerPair& pair = kernel.search.topology.pairs[pair_];
    if (secondHalves ? secondHalfDue_ : active_ && (Incoming || DoubletCuts::mayStart(middle, pair))) {
      const std::uint32_t* bins = kernel.sorted.binsOf(Incoming ? pair.innerList : pair.outer);
      const PhiBins::Range range = PhiBins::around(middle.phi, pair.maxDeltaPhi);
      secondHalfDue_ = range.first > range.last && !secondHalves;
      const std::uint32_t begin = bins[secondHalves ? 0 : range.first];
      const std::uint32_t size = bins[secondHalfDue_ ? PhiBins::kCount : range.last + 1] - begin;
      place_ = begin + size * slice_.index / slice_.count;
      end_ = begin + size * (slice_.index + 1) / slice_.count;
    }
    return true;
  }

  std::uint32_t pairsLeft_;
  Slice slice_;
  bool active_;
  std::uint32_t place_ = 0;
  std::uint32_t end_ = 0;
  /// The bits of the chunk after the last.
  std::uint32_t ahead_ = 0;
  unsigned pair_ = 0;
  bool secondHalfDue_ = false;
};

}  // namespace hitstream::pixel
