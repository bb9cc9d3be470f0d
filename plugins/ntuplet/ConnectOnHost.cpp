#include <algorithm>
#include <array>
#include <vector>

#include "Search.h"
#include "SortedOnHost.h"
#include "kernel/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ConnectOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;

HWY_INLINE std::uint32_t bitsOf(hn::Mask<Floats> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Floats(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<std::uint32_t>(bits);
}

/// The doublets on one side of a middle hit, as columns.
struct Side {
  void reserve(std::size_t room) {
    if (hits.size() >= room) return;
    for (auto* column : {&z0, &deltaR}) column->resize(room);
    hits.resize(room);
  }

  /// Times deltaR, at first.
  std::vector<float> z0;
  std::vector<float> deltaR;
  std::vector<std::uint32_t> hits;
  std::size_t size = 0;
};

struct Triplet {
  std::uint32_t inner;
  std::uint32_t middle;
  std::uint32_t outer;
};

/// Moves the lanes that pass to the front of a vector.
class Compressor {
 public:
  // Highway's own, without AVX-512, builds its table anew in every call when compiled by GCC.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_SSSE3
  HWY_INLINE explicit Compressor(hn::Mask<Floats> pass)
      : order_(hn::SetTableIndices(Floats(), kOrders[bitsOf(pass)].data())) {}
  HWY_INLINE Vector operator()(Vector values) const { return hn::TableLookupLanes(values, order_); }

 private:
  static constexpr auto kOrders = [] {
    std::array<std::array<std::int32_t, HWY_LANES(float)>, 1U << HWY_LANES(float)> orders{};
    for (unsigned bits = 0; bits < orders.size(); ++bits) {
      for (unsigned lane = 0, kept = 0; lane < orders[bits].size(); ++lane) {
        if ((bits >> lane & 1) != 0) orders[bits][kept++] = static_cast<std::int32_t>(lane);
      }
    }
    return orders;
  }();

  decltype(hn::SetTableIndices(Floats(), kOrders[0].data())) order_;
#else
  HWY_INLINE explicit Compressor(hn::Mask<Floats> pass) : pass_(pass) {}
  HWY_INLINE Vector operator()(Vector values) const { return hn::Compress(values, pass_); }

 private:
  hn::Mask<Floats> pass_;
#endif
};

/// Appends the hits of a window that lie within the DoubletBounds.
template <bool Incoming>
HWY_INLINE void scan(const DoubletCuts& cuts, const LayerPair& pair, const SearchHit& middle, const SortedOnHost& list,
                     Side& side) {
  const Floats d;
  const DoubletBounds bounds(cuts, pair, middle, Incoming);
  const auto [begin, end] = list.around(middle.phi, pair.maxDeltaPhi);
  // Vector stores may alias anything, so the addresses are read first.
  const float* rs = list.r.data();
  const float* zs = list.z.data();
  const float* phis = list.phi.data();
  const float* lengths = list.length.data();
  const std::uint32_t* hits = list.hits.data();
  float* z0Out = side.z0.data();
  float* deltaROut = side.deltaR.data();
  std::uint32_t* hitsOut = side.hits.data();
  std::size_t size = side.size;
  for (std::size_t place = begin; place < end; place += hn::Lanes(d)) {
    const Vector r = hn::LoadU(d, rs + place);
    const Vector z0 =
        hn::NegMulAdd(r, hn::Set(d, bounds.middleZ), hn::LoadU(d, zs + place) * hn::Set(d, bounds.middleR));
    const Vector reach = hn::MulAdd(r, hn::Set(d, bounds.reachPerR), hn::Set(d, bounds.reachOffset));
    const Vector deltaPhi = hn::AbsDiff(hn::LoadU(d, phis + place), hn::Set(d, middle.phi));
    const Vector mismatch = hn::AbsDiff(hn::LoadU(d, lengths + place), hn::Set(d, middle.length));
    auto pass = hn::And(hn::FirstN(d, std::min(end - place, hn::Lanes(d))), hn::Abs(z0) <= reach);
    pass = hn::And(pass,
                   hn::And(reach <= hn::Set(d, bounds.maxReach), deltaPhi <= reach * hn::Set(d, bounds.phiPerReach)));
    pass = hn::AndNot(mismatch > hn::Set(d, pair.maxLengthDifference), pass);

    const Compressor compress(pass);
    hn::StoreU(compress(Incoming ? z0 : hn::Neg(z0)), d, z0Out + size);
    hn::StoreU(compress(Incoming ? hn::Set(d, middle.r) - r : r - hn::Set(d, middle.r)), d, deltaROut + size);
    hn::StoreU(hn::BitCast(Words(), compress(hn::BitCast(d, hn::LoadU(Words(), hits + place)))), Words(),
               hitsOut + size);
    size += hn::CountTrue(d, pass);
  }
  side.size = size;
}

class Searcher {
 public:
  void run(const KernelContext& context, const Search& search) {
    prepare(search);
    atomic::Key64 triplets = 0;
    for (unsigned sector = 0; sector < Search::kSectors; ++sector) {
      triplets += search.combinationsIn(sector, [this](unsigned layer) { return lists_[layer].bins(); });
    }
    if (!search.affords(context, triplets)) return;
    for (const Junction& junction : search.topology.junctions) {
      const SortedOnHost& middles = lists_[junction.layer];
      const auto [begin, end] = middles.whole();
      for (std::uint32_t place = begin; place < end; ++place) {
        if (findDoublets(search, junction, middles[place]))
          match(context, search, junction, middles[place], middles.hits[place]);
        if (search.graph.hopeless()) break;
      }
      connect(context, search, junction);
    }
  }

 private:
  /// Matches are collected and then cut in bulk, which keeps unpredictable branches out of the long formulas.
  static constexpr std::size_t kMatchesAtOnce = 512;

  void prepare(const Search& search) {
    const std::uint32_t size = search.hits.size();
    all_.resize(size);
    for (std::uint32_t hit = 0; hit < size; ++hit) {
      all_[hit] = search.searchHit(hit);
      search.clearHit(hit);
    }
    for (std::uint32_t bucket = 0; bucket < kBuckets; ++bucket) search.clearBucket(bucket);
    if (lists_.size() < search.topology.lists.size()) lists_.resize(search.topology.lists.size());
    for (unsigned i = 0; i < search.topology.lists.size(); ++i) lists_[i].fill(search, search.topology.lists[i], all_);
    const std::size_t room = std::size_t{size} + SortedOnHost::kPadding;
    incoming_.reserve(room);
    outgoing_.reserve(room);
    if (matches_.size() < room + kMatchesAtOnce) {
      halfWidths_.resize(room);
      rows_.resize(room);
      matches_.resize(room + kMatchesAtOnce);
    }
    matchCount_ = 0;
  }

  /// Returns whether there are doublets on both sides.
  HWY_INLINE bool findDoublets(const Search& search, const Junction& junction, const SearchHit& middle) {
    incoming_.size = outgoing_.size = 0;
    const DoubletCuts cuts = search.doubletCuts;
    for (std::uint32_t left = junction.outgoing; left != 0; left &= left - 1) {
      const LayerPair pair = search.topology.pairs[math::lowestBit(left)];
      if (DoubletCuts::mayStart(middle, pair)) scan<false>(cuts, pair, middle, lists_[pair.outer], outgoing_);
    }
    if (outgoing_.size == 0) return false;
    for (std::uint32_t left = junction.incoming; left != 0; left &= left - 1) {
      const LayerPair pair = search.topology.pairs[math::lowestBit(left)];
      scan<true>(cuts, pair, middle, lists_[pair.innerList], incoming_);
    }
    return incoming_.size != 0;
  }

  /// Turns the z0 columns into cm, and finds the half-width of each outgoing doublet's window.
  HWY_INLINE void findWindows(const Search& search, const SearchHit& middle, std::uint32_t hit) {
    const Floats d;
    Vector shortest = hn::Set(d, INFINITY);
    Vector longest = hn::Zero(d);
    for (std::size_t i = 0; i < incoming_.size; i += hn::Lanes(d)) {
      const auto filled = hn::FirstN(d, std::min(incoming_.size - i, hn::Lanes(d)));
      const Vector deltaR = hn::LoadU(d, &incoming_.deltaR[i]);
      hn::StoreU(hn::LoadU(d, &incoming_.z0[i]) / deltaR, d, &incoming_.z0[i]);
      shortest = hn::IfThenElse(filled, hn::Min(shortest, deltaR), shortest);
      longest = hn::IfThenElse(filled, hn::Max(longest, deltaR), longest);
    }
    const Z0Window window(middle, hn::GetLane(hn::MinOfLanes(d, shortest)), hn::GetLane(hn::MaxOfLanes(d, longest)),
                          search.thetaPerMomentum(hit));
    const Vector one = hn::Set(d, 1.F);
    for (std::size_t i = 0; i < outgoing_.size; i += hn::Lanes(d)) {
      // The SIMD form of Z0Window::halfWidth().
      const Vector deltaR = hn::LoadU(d, &outgoing_.deltaR[i]);
      const Vector inverse = one / deltaR;
      const Vector z0 = hn::LoadU(d, &outgoing_.z0[i]) * inverse;
      const Vector rise = hn::Set(d, middle.z) - z0;
      const Vector lever = hn::Sqrt(rise * rise + hn::Set(d, middle.r * middle.r));
      const Vector ratio = hn::Max(hn::Set(d, window.shortest) * inverse + deltaR * hn::Set(d, window.inverseShortest),
                                   hn::Set(d, window.longest) * inverse + deltaR * hn::Set(d, window.inverseLongest));
      const Vector g = hn::Set(d, window.scale) * (one + one + ratio);
      const auto bounded = hn::And(g > hn::Zero(d), g < hn::Set(d, Z0Window::kLargestG));
      hn::StoreU(z0, d, &outgoing_.z0[i]);
      hn::StoreU(hn::IfThenElse(bounded, lever * g * (one + g + g), hn::Set(d, INFINITY)), d, &halfWidths_[i]);
    }
  }

  HWY_INLINE void match(const KernelContext& context, const Search& search, const Junction& junction,
                        const SearchHit& middle, std::uint32_t hit) {
    const Floats d;
    findWindows(search, middle, hit);
    for (std::size_t first = 0; first < incoming_.size; first += hn::Lanes(d)) {
      const auto filled = hn::FirstN(d, std::min(incoming_.size - first, hn::Lanes(d)));
      const Vector z0 = hn::LoadU(d, &incoming_.z0[first]);
      // The rows that match at all are listed first, without a branch, and then taken apart.
      std::size_t rows = 0;
      for (std::size_t k = 0; k < outgoing_.size; ++k) {
        const auto far = hn::Abs(z0 - hn::Set(d, outgoing_.z0[k])) > hn::Set(d, halfWidths_[k]);
        const std::uint32_t bits = bitsOf(hn::AndNot(far, filled));
        rows_[rows] = {bits, outgoing_.hits[k]};
        rows += bits != 0 ? 1 : 0;
      }
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::uint32_t bits = rows_[row].bits; bits != 0; bits &= bits - 1) {
          matches_[matchCount_++] = {incoming_.hits[first + math::lowestBit(bits)], hit, rows_[row].outer};
        }
        if (matchCount_ < kMatchesAtOnce) continue;
        connect(context, search, junction);
        if (search.graph.hopeless()) return;
      }
    }
  }

  HWY_NOINLINE void connect(const KernelContext& context, const Search& shared, const Junction& junction) {
    const Search search = shared;
    std::size_t aligned = 0;
    for (std::size_t i = 0; i < matchCount_; ++i) {
      const Triplet t = matches_[i];
      matches_[aligned] = t;
      aligned += search.aligned(t.inner, t.middle, t.outer) ? 1 : 0;
    }
    for (std::size_t i = 0; i < aligned; ++i) {
      search.tryConnect(context, junction, matches_[i].inner, matches_[i].middle, matches_[i].outer);
    }
    matchCount_ = 0;
  }

  /// The incoming doublets of one vector that match an outgoing one.
  struct Row {
    std::uint32_t bits;
    std::uint32_t outer;
  };

  std::vector<SearchHit> all_;
  std::vector<SortedOnHost> lists_;
  Side incoming_;
  Side outgoing_;
  std::vector<float> halfWidths_;
  std::vector<Row> rows_;
  std::vector<Triplet> matches_;
  std::size_t matchCount_ = 0;
};

void findConnections(const KernelContext& context, const Search& search) {
  threadScratch<Searcher>().run(context, search);
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(findConnections);

void ConnectOnHost::onHost(const KernelContext& context) const {
  HWY_DYNAMIC_DISPATCH(findConnections)(context, search);
}

}  // namespace hitstream::pixel
#endif
