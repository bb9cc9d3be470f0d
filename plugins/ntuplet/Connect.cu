#include "Search.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void SortHits::onDevice(const KernelContext& /*context*/) const {
  __shared__ std::uint32_t cursors[PhiBins::kCount];
  const BlockTeam<kThreads> team;
  const Span<std::uint32_t> layerStart = search.hits.layerStart;
  for (std::uint32_t hit = eventThread(), size = search.hits.size(); hit < size; hit += eventThreads()) {
    search.clearHit(hit);
  }
  for (std::uint32_t bucket = eventThread(); bucket < kBuckets; bucket += eventThreads()) search.clearBucket(bucket);

  // Each list has room for its whole layer.
  std::uint32_t room = 0;
  if (lane() < blockIdx.x) {
    const unsigned layer = search.topology.lists[lane()].layer;
    room = layerStart[layer + 1] - layerStart[layer];
  }
  for (unsigned step = kWarpSize / 2; step != 0; step /= 2) room += __shfl_xor_sync(kWholeWarp, room, step);

  const HitList list = search.topology.lists[blockIdx.x];
  const std::uint32_t first = layerStart[list.layer];
  const std::uint32_t size = layerStart[list.layer + 1] - first;
  const auto forEachMember = [&](auto f) {
#pragma unroll 2
    for (std::uint32_t i = threadIdx.x; i < size; i += kThreads) {
      const SearchHit hit = search.searchHit(first + i);
      if (DoubletCuts::mayStart(hit, list)) f(first + i, hit, cursors[PhiBins::of(static_cast<int>(hit.phi))]);
    }
    __syncthreads();
  };
  team.forEach(PhiBins::kCount, [&](std::uint32_t bin) { cursors[bin] = 0; });
  forEachMember([](std::uint32_t, const SearchHit&, std::uint32_t& count) { atomicAdd(&count, 1); });
  const std::uint32_t total = team.starts<PhiBins::kCount>(cursors, [&](unsigned bin) { return cursors[bin]; });
  team.forEach(PhiBins::kCount + 1, [&](std::uint32_t bin) {
    sorted.binStarts[blockIdx.x * (PhiBins::kCount + 1) + bin] = room + (bin < PhiBins::kCount ? cursors[bin] : total);
  });
  forEachMember([&](std::uint32_t number, const SearchHit& hit, std::uint32_t& cursor) {
    const std::uint32_t place = room + atomicAdd(&cursor, 1);
    sorted.entries[place] = hit;
    sorted.hits[place] = number;
  });
}

namespace {

/// The doublets that a thread holds at once, on each side of its hit. It takes more in further rounds.
constexpr unsigned kIncoming = 32;
constexpr unsigned kOutgoing = 24;
/// A doublet is one word: its z at the beam in the upper bits, and the place of its other hit in the lower ones.
constexpr unsigned kPlaceBits = 22;
constexpr std::uint32_t kPlaceMask = (1U << kPlaceBits) - 1;
constexpr std::uint32_t kHighestCode = (1U << (32 - kPlaceBits)) - 1;
static_assert(LayerPairs::kListsPerHit * kMaxHits <= kPlaceMask);

/// Three places in the sorted lists.
struct Triplet {
  std::uint32_t inner;
  std::uint32_t middle;
  std::uint32_t outer;
};

/// Lets the whole warp work on what single lanes have found.
struct WarpQueue {
  Triplet* items;
  unsigned size = 0;

  HS_DEVICE_INLINE void push(bool wanted, Triplet triplet) {
    const unsigned votes = __ballot_sync(kWholeWarp, wanted);
    if (wanted) items[size + __popc(votes & lanesBelow())] = triplet;
    size += __popc(votes);
  }

  /// Gives each lane one item, as far as they go.
  HS_DEVICE_INLINE bool pop(Triplet& triplet) {
    const unsigned count = min(size, kWarpSize);
    size -= count;
    __syncwarp();
    if (lane() < count) triplet = items[size + lane()];
    __syncwarp();
    return lane() < count;
  }
};

struct WarpMemory {
  std::uint32_t incoming[kIncoming][kWarpSize];
  std::uint32_t outgoing[kOutgoing][kWarpSize];
  Triplet matched[2 * kWarpSize];
  Triplet aligned[2 * kWarpSize];
};

/// Walks the hits that may form a doublet with a middle hit, on one side of it, and can stop and go on.
template <bool Incoming>
struct Scanner {
  std::uint32_t pairsLeft;
  std::uint32_t place = 0;
  std::uint32_t end = 0;
  unsigned pairIndex = 0;
  /// The middle hit's azimuth, moved by a turn if the hits being walked lie across the seam.
  float phi = 0;
  bool secondHalfDue = false;

  HS_DEVICE_INLINE bool finished() const { return place == end && pairsLeft == 0 && !secondHalfDue; }

  HS_DEVICE_INLINE void openRange(const Connect& kernel, const SearchHit& middle) {
    const bool secondHalf = secondHalfDue;
    if (!secondHalf) {
      pairIndex = math::lowestBit(pairsLeft);
      pairsLeft &= pairsLeft - 1;
    }
    const LayerPair& pair = kernel.search.topology.pairs[pairIndex];
    const std::uint32_t* bins = kernel.sorted.binsOf(Incoming ? pair.innerList : pair.outer);
    const PhiBins::Range range = PhiBins::around(middle.phi, pair.maxDeltaPhi);
    secondHalfDue = range.first > range.last && !secondHalf;
    place = bins[secondHalf ? 0 : range.first];
    end = bins[secondHalfDue ? PhiBins::kCount : range.last + 1];
    phi = middle.phi;
    if (secondHalfDue && phi < 0) phi += kAzimuthTurn;
    if (secondHalf && phi > 0) phi -= kAzimuthTurn;
  }

  /// Calls found(place, hit) for up to `room` further doublets.
  template <class Found>
  HS_DEVICE_INLINE void walk(const Connect& kernel, const DoubletCuts& cuts, const SearchHit& middle,
                             const unsigned& count, unsigned room, Found found) {
    const SearchHit* entries = kernel.sorted.entries.data();
    while (count < room && !finished()) {
      if (place == end) openRange(kernel, middle);
      const LayerPair pair = kernel.search.topology.pairs[pairIndex];
      // The bound is conservative, which keeps the count out of the loop's condition.
      while (place < end && count < room) {
        const std::uint32_t stop = min(end, place + (room - count));
#pragma unroll 2
        for (; place < stop; ++place) {
          const float4 loaded = __ldg(reinterpret_cast<const float4*>(entries + place));
          const SearchHit other{loaded.x, loaded.y, loaded.z, loaded.w};
          if (Incoming ? cuts.mayPair(other, middle, other.phi - phi, pair)
                       : cuts.mayPair(middle, other, other.phi - phi, pair)) {
            found(place, other);
          }
        }
      }
    }
  }
};

/// The search from the middle hits of one warp, which are all on one layer.
struct WarpSearch {
  const Connect& kernel;
  const KernelContext& context;
  WarpMemory& memory;
  Junction junction;
  WarpQueue matched{memory.matched};
  WarpQueue aligned{memory.aligned};

  /// Moves triplets on through the cuts while a queue can fill the warp, or, at the end, until both are empty.
  HS_DEVICE_INLINE void drain(bool last) {
    const unsigned least = last ? 1 : kWarpSize;
    Triplet t{};
    if (matched.size >= least) {
      bool passes = matched.pop(t);
      if (passes) {
        t = {kernel.sorted.hits[t.inner], kernel.sorted.hits[t.middle], kernel.sorted.hits[t.outer]};
        passes = kernel.search.aligned(t.inner, t.middle, t.outer);
      }
      aligned.push(passes, t);
    }
    while (aligned.size >= least) {
      if (aligned.pop(t)) kernel.search.tryConnect(context, junction, t.inner, t.middle, t.outer);
    }
  }

  /// `place` is that of this lane's middle hit, if it is `active`.
  HS_DEVICE_INLINE void run(std::uint32_t place, bool active) {
    const Search& search = kernel.search;
    const DoubletCuts cuts = search.doubletCuts;
    const SearchHit middle = kernel.sorted.entries[place];
    const float thetaPerMomentum = search.thetaPerMomentum(kernel.sorted.hits[place]);
    std::uint32_t outgoingPairs = 0;
    for (std::uint32_t left = active ? junction.outgoing : 0; left != 0; left &= left - 1) {
      const unsigned pair = math::lowestBit(left);
      if (DoubletCuts::mayStart(middle, search.topology.pairs[pair])) outgoingPairs |= 1U << pair;
    }
    const float codesPerCm = kHighestCode / (2 * cuts.maxZ0);
    constexpr float kCentreCode = 0.5F * kHighestCode;

    Scanner<true> inwards{outgoingPairs != 0 ? junction.incoming : 0};
    do {
      unsigned incoming = 0;
      float shortest = INFINITY;
      float longest = 0;
      inwards.walk(kernel, cuts, middle, incoming, kIncoming, [&](std::uint32_t at, const SearchHit& inner) {
        const float deltaR = middle.r - inner.r;
        const float z0 = __fdividef(DoubletCuts::scaledZ0(inner, middle), deltaR);
        memory.incoming[incoming++][lane()] = __float2uint_rz(fmaf(z0, codesPerCm, kCentreCode)) << kPlaceBits | at;
        shortest = fminf(shortest, deltaR);
        longest = fmaxf(longest, deltaR);
      });
      const Z0Window window(middle, shortest, longest, thetaPerMomentum);
      const unsigned mostIncoming = warpMax(incoming);
      const std::uint32_t held = incoming == kIncoming ? kWholeWarp : (1U << incoming) - 1;

      Scanner<false> outwards{incoming != 0 ? outgoingPairs : 0};
      do {
        unsigned outgoing = 0;
        outwards.walk(kernel, cuts, middle, outgoing, kOutgoing,
                      [&](std::uint32_t at, const SearchHit&) { memory.outgoing[outgoing++][lane()] = at; });

        // Each lane notes, as bits, which of its incoming doublets suit its outgoing doublet k.
        const unsigned mostOutgoing = warpMax(outgoing);
        for (unsigned k = 0; k < mostOutgoing; ++k) {
          const std::uint32_t outerPlace = k < outgoing ? memory.outgoing[k][lane()] : place;
          const SearchHit outer = kernel.sorted.entries[outerPlace];
          const float deltaR = outer.r - middle.r;
          const float inverse = __fdividef(1.F, deltaR);
          const float slope = (outer.z - middle.z) * inverse;
          const float secant2 = fmaf(slope, slope, 1.F);
          const float centre = fmaf(DoubletCuts::scaledZ0(middle, outer) * inverse, codesPerCm, kCentreCode);
          const float reach = fmaf(window.halfWidth(deltaR, inverse, secant2 * rsqrtf(secant2)), codesPerCm, 0.01F);
          // fmaxf and fminf turn a NaN into the whole range.
          const std::uint32_t low = __float2uint_rz(fmaxf(centre - reach, 0.F)) << kPlaceBits;
          const std::uint32_t high = __float2uint_rz(fminf(centre + reach, kHighestCode)) << kPlaceBits | kPlaceMask;
          std::uint32_t matches = match(low, high - low, mostIncoming) & (k < outgoing ? held : 0);
          while (__any_sync(kWholeWarp, matches != 0)) {
            const bool has = matches != 0;
            matched.push(has,
                         {has ? memory.incoming[math::lowestBit(matches)][lane()] & kPlaceMask : 0, place, outerPlace});
            matches &= matches - 1;
            if (matched.size >= kWarpSize) drain(false);
          }
        }
      } while (__any_sync(kWholeWarp, !outwards.finished()) && !giveUp());
    } while (__any_sync(kWholeWarp, !inwards.finished()) && !giveUp());
    drain(true);
  }

  /// Bit i is set if this lane's incoming doublet i is at most `width` above `low`. Bits from `count` on mean nothing.
  HS_DEVICE_INLINE std::uint32_t match(std::uint32_t low, std::uint32_t width, unsigned count) const {
    constexpr unsigned kGroup = 4;
    std::uint32_t matches = 0;
#pragma unroll
    for (unsigned first = 0; first < kIncoming; first += kGroup) {
      if (first >= count) break;
#pragma unroll
      for (unsigned i = first; i < first + kGroup; ++i) {
        if (memory.incoming[i][lane()] - low <= width) matches |= 1U << i;
      }
    }
    return matches;
  }

  HS_DEVICE_INLINE bool giveUp() const { return __any_sync(kWholeWarp, kernel.search.graph.hopeless()); }
};

}  // namespace

__device__ void Connect::onDevice(const KernelContext& context) const {
  __shared__ WarpMemory memory[kThreads / kWarpSize];
  // The work is cut into rows of 32 middle hits of one layer. This warp takes every so-manyth row.
  std::uint32_t row = eventThread() / kWarpSize;
  for (const Junction junction : search.topology.junctions) {
    const std::uint32_t* bins = sorted.binsOf(junction.layer);
    const std::uint32_t begin = bins[0];
    const std::uint32_t end = bins[PhiBins::kCount];
    const std::uint32_t rows = (end - begin + kWarpSize - 1) / kWarpSize;
    for (; row < rows; row += eventThreads() / kWarpSize) {
      const std::uint32_t place = begin + row * kWarpSize + lane();
      WarpSearch{*this, context, memory[threadIdx.x / kWarpSize], junction}.run(min(place, end - 1), place < end);
    }
    row -= rows;
  }
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SortHits)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Connect)
