#include "search/cpu/ConnectOnHost.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "hitstream/kernel/Scratch.h"
#include "search/cpu/SortedOnHost.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "search/cpu/ConnectOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "search/cpu/Doublets-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

struct Triplet {
  HitTag inner;
  HitTag middle;
  HitTag outer;
};

/// Collects triplets, and puts them through the exact cuts in bulk.
class Judge {
 public:
  static constexpr std::size_t kTripletsAtOnce = 256;

  void begin(const Junction& junction) {
    size_ = 0;
    junction_ = junction;
  }

  /// The caller appends to them, up to kTripletsAtOnce.
  Triplet* triplets() { return triplets_.data(); }
  std::size_t& size() { return size_; }

  HWY_NOINLINE void flush(const KernelContext& context, const ConnectOnHost& kernel, const SortedOnHost& sorted) {
    const std::size_t aligned = keepAligned(kernel.search);
    const DoubletCuts cuts = kernel.search.doubletCuts;
    const LayerPair* pairs = kernel.search.topology.pairs.data();
    const Room room = kernel.search.connections;
    std::uint32_t count = kernel.connections.size();
    for (std::size_t i = 0; i < aligned; ++i) {
      const std::uint32_t inner = triplets_[i].inner.hit();
      const std::uint32_t middle = triplets_[i].middle.hit();
      const std::uint32_t outer = triplets_[i].outer.hit();
      const unsigned first = junction_.pairWith[sorted.layers[inner]];
      const unsigned second = junction_.pairWith[sorted.layers[outer]];
      const SearchHit h1 = sorted.all[inner];
      const SearchHit h2 = sorted.all[middle];
      const SearchHit h3 = sorted.all[outer];
      if (!cuts.isDoublet(h1, h2, pairs[first]) || !cuts.isDoublet(h2, h3, pairs[second])) continue;
      const auto keyOf = [&](unsigned pair, const SearchHit& from, const SearchHit& to, std::uint32_t hit) {
        return DoubletKey::of(pair, static_cast<int>(from.phi), static_cast<int>(to.phi),
                              static_cast<int>(pairs[pair].maxDeltaPhi), hit);
      };
      if (count < room.size)
        kernel.connections[count] = {inner, keyOf(first, h1, h2, middle), keyOf(second, h2, h3, outer)};
      ++count;
    }
    kernel.connections.resize(count);
    if (count > room.size) context.overflow(room, count);
    size_ = 0;
  }

 private:
  template <class T>
  using Column = std::array<T, kTripletsAtOnce>;

  struct Positions {
    Column<float> x, y, z, r;
    Column<std::uint32_t> modules;

    HWY_INLINE HitPosition get(std::size_t i) const { return {x[i], y[i], z[i], r[i]}; }
    HWY_INLINE void set(std::size_t i, HitTag tag, const HitPosition* positions) {
      const HitPosition position = positions[tag.hit()];
      x[i] = position.x;
      y[i] = position.y;
      z[i] = position.z;
      r[i] = position.r;
      modules[i] = tag.module();
    }
  };

  /// Moves the triplets that pass the cuts on connections to the front, and returns their number.
  HWY_INLINE std::size_t keepAligned(const Search& search) {
    const HitPosition* positions = search.hits.positions.data();
    const ConnectionCuts cuts = search.connectionCuts;
    for (std::size_t i = 0; i < size_; ++i) {
      inner_.set(i, triplets_[i].inner, positions);
      middle_.set(i, triplets_[i].middle, positions);
      outer_.set(i, triplets_[i].outer, positions);
      keepScalar();
    }
    for (std::size_t first = 0; first < size_; first += kLanes) {
      forLanes(first, [&](std::size_t i) {
        const HitPosition p1 = inner_.get(i);
        const HitPosition p2 = middle_.get(i);
        const HitPosition p3 = outer_.get(i);
        passes_[i] = maskOf(cuts.straight(p1, p2, p3, cuts.theta(middle_.modules[i]))) &
                     maskOf(cuts.fromBeam(p1, p2, p3, inner_.modules[i]));
      });
    }
    std::size_t count = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      triplets_[count] = triplets_[i];
      count += passes_[i] & 1;
    }
    return count;
  }

  HWY_ALIGN Positions inner_, middle_, outer_;
  HWY_ALIGN Column<std::uint32_t> passes_;
  Column<Triplet> triplets_;
  std::size_t size_ = 0;
  Junction junction_{};
};

class Searcher {
 public:
  void run(const KernelContext& context, const ConnectOnHost& kernel) {
    const Search& search = kernel.search;
    sorted_.fill(search);
    atomic::Key64 triplets = 0;
    for (const Junction& junction : search.topology.junctions) {
      triplets += sorted_.combinationsAt(search, junction);
    }
    if (!search.affords(context, triplets)) return;
    for (const Junction& junction : search.topology.junctions) {
      incoming_.begin(search, sorted_, junction);
      outgoing_.begin(search, sorted_, junction);
      judge_.begin(junction);
      const std::uint32_t* bins = sorted_.bins(junction.layer);
      for (std::uint32_t place = bins[0], end = bins[PhiBins::kCount];
           place < end && !search.hopeless(kernel.connections.size());) {
        place += searchFrom(context, kernel, place, std::min(end - place, Side<false>::kMostMiddles));
      }
      judge_.flush(context, kernel, sorted_);
    }
  }

 private:
  static constexpr std::size_t kRowsAtOnce = 512;

  /// The incoming doublets of one vector that may be straight with an outgoing one.
  struct Row {
    /// Below these fields lies one bit for each lane. A side has fewer doublets than twice the most hits.
    static constexpr unsigned kOutgoingShift = 16;
    static constexpr unsigned kIncomingShift = kOutgoingShift + kHitBits + 1;
    static constexpr unsigned kMiddleShift = kIncomingShift + kHitBits + 1;
    static_assert(kLanes <= kOutgoingShift && Side<true>::kMostMiddles <= 1U << (64 - kMiddleShift));
    std::uint64_t bits;

    HWY_INLINE std::uint32_t lanes() const { return bits % (1U << kOutgoingShift); }
    HWY_INLINE std::uint32_t outgoing() const { return (bits >> kOutgoingShift) % (2U << kHitBits); }
    HWY_INLINE std::uint32_t firstIncoming() const { return (bits >> kIncomingShift) % (2U << kHitBits); }
    HWY_INLINE std::uint32_t middle() const { return bits >> kMiddleShift; }
  };

  /// Takes at least one and at most `most` middle hits, and returns their number.
  HWY_INLINE std::uint32_t searchFrom(const KernelContext& context, const ConnectOnHost& kernel, std::uint32_t place,
                                      std::uint32_t most) {
    const std::uint32_t count = outgoing_.find(sorted_, place, most, [](std::uint32_t) { return true; });
    const std::size_t room = kRowsAtOnce + outgoing_.start(count) + 1;
    if (rows_.size() < room) rows_.resize(room);
    for (std::uint32_t first = 0; first < count;) {
      const auto leadsOn = [&](std::uint32_t i) {
        return outgoing_.start(first + i) != outgoing_.start(first + i + 1);
      };
      const std::uint32_t middles = incoming_.find(sorted_, place + first, count - first, leadsOn);
      if (!match(context, kernel, place, first, middles)) break;
      first += middles;
    }
    return count;
  }

  /// Tries each incoming doublet with each outgoing one. Returns false if the search has become hopeless.
  ///
  /// straight() says abs(dz1 dr2 - dz2 dr1) <= (theta / minMomentum) chord (dr1 + dr2), and the chord is no longer than
  /// the two doublets together. Without the z0 cut doublets may point inwards; a limit of NaN then lets all pass.
  HWY_NOINLINE bool match(const KernelContext& context, const ConnectOnHost& kernel, std::uint32_t place,
                          std::uint32_t first, std::uint32_t middles) {
    constexpr float kMargin = 1.001F;
    const Floats d;
    const ConnectionCuts cuts = kernel.search.connectionCuts;
    const float perTheta = kernel.search.doubletCuts.z0Cut ? kMargin / cuts.minMomentum : NAN;
    const float* deltaR = outgoing_.deltaR.data();
    const float* deltaZ = outgoing_.deltaZ.data();
    const float* length = outgoing_.length.data();
    Row* rows = rows_.data();
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < middles; ++i) {
      const HitTag middle{sorted_.tags[place + first + i]};
      const Vector slope = hn::Set(d, cuts.theta(middle.module()) * perTheta + kRounding);
      const Vector slack = hn::Set(d, kRounding * (1.F + math::abs(sorted_.z[place + first + i])));
      const std::size_t begin = outgoing_.start(first + i);
      const std::size_t end = outgoing_.start(first + i + 1);
      for (std::uint32_t at = incoming_.start(i), last = incoming_.start(i + 1); at < last; at += kLanes) {
        const std::uint32_t filled = (1U << std::min(last - at, kLanes)) - 1;
        const Vector dr = hn::LoadU(d, &incoming_.deltaR[at]);
        const Vector dz = hn::LoadU(d, &incoming_.deltaZ[at]);
        const Vector share = hn::MulAdd(hn::LoadU(d, &incoming_.length[at]), slope, slack);
        std::uint64_t row = std::uint64_t{i} << Row::kMiddleShift | std::uint64_t{at} << Row::kIncomingShift |
                            begin << Row::kOutgoingShift;
        for (std::size_t k = begin; k < end; ++k, row += 1U << Row::kOutgoingShift) {
          const Vector area = hn::NegMulAdd(dr, hn::Set(d, deltaZ[k]), dz * hn::Set(d, deltaR[k]));
          const Vector limit = hn::MulAdd(slope, hn::Set(d, length[k]), share) * (dr + hn::Set(d, deltaR[k]));
          const std::uint32_t bits = ~bitsOf(d, hn::Abs(area) > limit) & filled;
          rows[count] = {row | bits};
          count += bits != 0 ? 1 : 0;
        }
        if (count >= kRowsAtOnce && !takeApart(context, kernel, place + first, std::exchange(count, 0))) return false;
      }
    }
    return takeApart(context, kernel, place + first, count);
  }

  /// Hands the rows' triplets to the judge. Each pass takes one bit from every row. Returns as match() does.
  HWY_NOINLINE bool takeApart(const KernelContext& context, const ConnectOnHost& kernel, std::uint32_t place,
                              std::size_t count) {
    Triplet* triplets = judge_.triplets();
    std::size_t size = judge_.size();
    while (count != 0) {
      std::size_t left = 0;
      for (std::size_t i = 0; i < count; ++i) {
        Row row = rows_[i];
        triplets[size++] = {{incoming_.tags[row.firstIncoming() + math::lowestBit(row.lanes())]},
                            {sorted_.tags[place + row.middle()]},
                            {outgoing_.tags[row.outgoing()]}};
        row.bits &= row.bits - 1;
        rows_[left] = row;
        left += row.lanes() != 0 ? 1 : 0;
        if (size < Judge::kTripletsAtOnce) continue;
        judge_.size() = std::exchange(size, 0);
        judge_.flush(context, kernel, sorted_);
        if (kernel.search.hopeless(kernel.connections.size())) return false;
      }
      count = left;
    }
    judge_.size() = size;
    return true;
  }

  SortedOnHost sorted_;
  Side<true> incoming_;
  Side<false> outgoing_;
  std::vector<Row> rows_;
  Judge judge_;
};

void findConnections(const KernelContext& context, const ConnectOnHost& kernel) {
  threadScratch<Searcher>().run(context, kernel);
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(findConnections);

void ConnectOnHost::onHost(const KernelContext& context) const {
  HWY_DYNAMIC_DISPATCH(findConnections)(context, *this);
}

}  // namespace hitstream::pixel
#endif
