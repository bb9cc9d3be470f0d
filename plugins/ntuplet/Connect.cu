#include <cuda_fp16.h>

#include "Search.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

/// The incoming doublets that a thread holds at once. It takes more in further rounds.
constexpr unsigned kHeld = 32;
/// Their z at the beam is held in half precision, so that one load brings eight and one instruction tries two.
constexpr unsigned kPerLoad = 8;

/// Three hits, or their places in the sorted lists.
struct Triplet {
  std::uint32_t inner;
  std::uint32_t middle;
  std::uint32_t outer;
};

/// Lets the whole warp work on what single lanes have found.
struct WarpQueue {
  Triplet* items;
  unsigned size = 0;

  HS_DEVICE_INLINE void push(unsigned votes, bool wanted, Triplet triplet) {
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
  union Z0s {
    uint4 all;
    std::uint16_t each[kPerLoad];
  };

  Z0s z0s[kHeld / kPerLoad][kWarpSize];
  std::uint32_t places[kHeld][kWarpSize];
  Triplet matched[2 * kWarpSize];
  Triplet aligned[2 * kWarpSize];
};

HS_DEVICE_INLINE SearchHit loadHit(const SearchHit* entry) {
  const float4 loaded = __ldg(reinterpret_cast<const float4*>(entry));
  return {loaded.x, loaded.y, loaded.z, loaded.w};
}

HS_DEVICE_INLINE unsigned takeHighestBit(std::uint32_t& bits) {
  const unsigned bit = 31 - __clz(static_cast<int>(bits));
  bits ^= 1U << bit;
  return bit;
}

/// Up to 32 hits that lie within the DoubletBounds of a middle hit: bit i stands for place first + i.
struct Chunk {
  std::uint32_t first;
  std::uint32_t bits;
};

/// Walks the windows on one side of the warp's middle hits, a chunk at a time. Its branches depend on votes, so the
/// lanes stay together.
template <bool Incoming>
class Scanner {
 public:
  /// `pairs` are those that this lane has to look in.
  HS_DEVICE_INLINE explicit Scanner(std::uint32_t pairs) : pairsLeft_(pairs) {}

  /// Returns false when no lane has anything left.
  HS_DEVICE_INLINE bool next(const Connect& kernel, const SearchHit& middle, Chunk& chunk) {
    unsigned longest = warpMax(end_ - place_);
    while (longest == 0) {
      if (!openWindows(kernel, middle)) return false;
      longest = warpMax(end_ - place_);
    }
    const LayerPair& pair = kernel.search.topology.pairs[pair_];
    const DoubletBounds bounds(kernel.search.doubletCuts, pair, middle, Incoming);
    const float maxMismatch = pair.maxLengthDifference;
    const SearchHit* entries = &kernel.sorted.entries[place_];
    constexpr unsigned kGroup = 8;
    static_assert(SortedHits::kPadding >= kWarpSize);
    std::uint32_t bits = 0;
#pragma unroll 1
    for (unsigned first = 0; first < min(longest, kWarpSize); first += kGroup) {
      std::uint32_t group = 0;
#pragma unroll
      for (unsigned i = 0; i < kGroup; ++i) {
        const SearchHit other = loadHit(entries + first + i);
        const float reach = fmaf(other.r, bounds.reachPerR, bounds.reachOffset);
        if ((fabsf(fmaf(other.z, bounds.middleR, -other.r * bounds.middleZ)) <= reach) & (reach <= bounds.maxReach) &
            (fabsf(other.phi - phi_) <= reach * bounds.phiPerReach) &
            !(fabsf(other.length - middle.length) > maxMismatch)) {
          group |= 1U << i;
        }
      }
      bits |= group << first;
    }
    const unsigned count = min(end_ - place_, kWarpSize);
    chunk = {place_, bits & __funnelshift_lc(kWholeWarp, 0, count)};
    place_ += count;
    return true;
  }

 private:
  /// A window that lies across the seam of the azimuth is walked in two halves.
  HS_DEVICE_INLINE bool openWindows(const Connect& kernel, const SearchHit& middle) {
    const bool secondHalves = anyLane(secondHalfDue_);
    const bool opens = secondHalves ? secondHalfDue_ : pairsLeft_ != 0;
    if (opens) {
      if (!secondHalves) pair_ = takeHighestBit(pairsLeft_);
      const LayerPair& pair = kernel.search.topology.pairs[pair_];
      const std::uint32_t* bins = kernel.sorted.binsOf(Incoming ? pair.innerList : pair.outer);
      const PhiBins::Range range = PhiBins::around(middle.phi, pair.maxDeltaPhi);
      secondHalfDue_ = range.first > range.last && !secondHalves;
      place_ = bins[secondHalves ? 0 : range.first];
      end_ = bins[secondHalfDue_ ? PhiBins::kCount : range.last + 1];
      phi_ = middle.phi;
      if (secondHalfDue_ && middle.phi < 0) phi_ += kAzimuthTurn;
      if (secondHalves && middle.phi > 0) phi_ -= kAzimuthTurn;
    }
    return anyLane(opens);
  }

  std::uint32_t pairsLeft_;
  std::uint32_t place_ = 0;
  std::uint32_t end_ = 0;
  unsigned pair_ = 0;
  /// The middle hit's azimuth, moved by a turn if the hits being walked lie across the seam.
  float phi_ = 0;
  bool secondHalfDue_ = false;
};

/// The incoming doublets that the lanes of a warp hold.
class Held {
 public:
  HS_DEVICE_INLINE Held(const WarpMemory& memory, unsigned count)
      : memory_(memory),
        filled_(((1U << (count + 1) / 2) - 1) | ((1U << count / 2) - 1) << 16),
        most_(warpMax(count)) {}

  /// One bit for each doublet whose z0 is within `reach` of `centre`; all of them if either is NaN.
  HS_DEVICE_INLINE std::uint32_t match(float centre, float reach) const {
    // Rounding to half precision moves each of the four numbers by at most 2^-11 of itself.
    const __half2 centres = __float2half2_rn(centre);
    const __half2 reaches = __float2half2_rn(fmaf(reach, 1.002F, fmaf(fabsf(centre), 0.001F, 1e-6F)));
    std::uint32_t far = 0;
#pragma unroll
    for (unsigned load = 0; load < kHeld / kPerLoad; ++load) {
      if (load * kPerLoad >= most_) break;
      const uint4 loaded = memory_.z0s[load][lane()].all;
      const std::uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
      for (unsigned i = 0; i < kPerLoad / 2; ++i) {
        const __half2 distance = __habs2(__hsub2(math::bitCast<__half2_raw>(words[i]), centres));
        far |= __hgt2_mask(distance, reaches) & (0x10001U << (load * kPerLoad / 2 + i));
      }
    }
    return ~far & filled_;
  }

  /// The inner hit of the doublet that a bit of match() stands for.
  HS_DEVICE_INLINE std::uint32_t placeOf(unsigned bit) const { return memory_.places[bit % 16 * 2 + bit / 16][lane()]; }

 private:
  const WarpMemory& memory_;
  std::uint32_t filled_;
  unsigned most_;
};

/// The search from the middle hits of one warp, which are all on one layer.
struct WarpSearch {
  const Connect& kernel;
  const KernelContext& context;
  WarpMemory& memory;
  const Junction& junction;
  /// Of this lane's middle hit.
  std::uint32_t place;
  SearchHit middle = loadHit(&kernel.sorted.entries[place]);
  WarpQueue matched{memory.matched};
  WarpQueue aligned{memory.aligned};

  /// Moves triplets on through the cuts while a queue can fill the warp, or, at the end, until both are empty.
  HS_DEVICE_INLINE void drain(bool last) {
    Triplet t{};
    bool passes = matched.pop(t);
    if (passes) {
      t = {kernel.sorted.hits[t.inner], kernel.sorted.hits[t.middle], kernel.sorted.hits[t.outer]};
      passes = kernel.search.aligned(t.inner, t.middle, t.outer);
    }
    aligned.push(__ballot_sync(kWholeWarp, passes), passes, t);
    while (aligned.size >= (last ? 1 : kWarpSize)) {
      if (aligned.pop(t)) kernel.search.tryConnect(context, junction, t.inner, t.middle, t.outer);
      __syncwarp();
    }
  }

  /// Tries the incoming doublets that are held against every outgoing one.
  HS_DEVICE_INLINE void matchOutgoing(std::uint32_t pairs, unsigned held, const Z0Window& window) {
    const Held incoming(memory, held);
    const SearchHit* entries = kernel.sorted.entries.data();
    Scanner<false> scanner(held != 0 ? pairs : 0);
    // A lane that is through with its chunk takes the one that was scanned ahead, so fewer lanes stand idle.
    Chunk chunk{place, 0};
    Chunk ahead{place, 0};
    bool scanning = true;
    while (true) {
      if (chunk.bits == 0) {
        chunk = ahead;
        ahead.bits = 0;
      }
      if (scanning && !anyLane(ahead.bits != 0)) {
        scanning = scanner.next(kernel, middle, ahead);
        continue;
      }
      const bool active = chunk.bits != 0;
      if (!anyLane(active)) return;
      const std::uint32_t outerPlace = active ? chunk.first + takeHighestBit(chunk.bits) : place;
      const float2 outer = __ldg(reinterpret_cast<const float2*>(entries + outerPlace));
      const float deltaR = outer.x - middle.r;
      const float inverse = roughInverse(deltaR);
      const float slope = (outer.y - middle.z) * inverse;
      const float reach = window.halfWidth(deltaR, inverse, roughSqrt(fmaf(slope, slope, 1.F)));
      std::uint32_t matches = incoming.match(fmaf(-slope, middle.r, middle.z), reach);
      if (!active) matches = 0;
      for (unsigned votes = __ballot_sync(kWholeWarp, matches != 0); votes != 0;
           votes = __ballot_sync(kWholeWarp, matches != 0)) {
        const bool has = matches != 0;
        const std::uint32_t inner = has ? incoming.placeOf(takeHighestBit(matches)) : 0;
        matched.push(votes, has, {inner, place, outerPlace});
        if (matched.size >= kWarpSize) drain(false);
      }
    }
  }

  HS_DEVICE_INLINE void run(bool active) {
    const Search& search = kernel.search;
    const float thetaPerMomentum = search.thetaPerMomentum(kernel.sorted.hits[place]);
    std::uint32_t outgoing = 0;
    for (std::uint32_t left = junction.outgoing; left != 0;) {
      const unsigned pair = takeHighestBit(left);
      if (active & DoubletCuts::mayStart(middle, search.topology.pairs[pair])) outgoing |= 1U << pair;
    }

    Scanner<true> scanner(outgoing != 0 ? junction.incoming : 0);
    Chunk chunk{};
    bool more = scanner.next(kernel, middle, chunk);
    while (more) {
      unsigned held = 0;
      float shortest = INFINITY;
      float longest = 0;
      do {
        for (; chunk.bits != 0 && held < kHeld; ++held) {
          const std::uint32_t innerPlace = chunk.first + takeHighestBit(chunk.bits);
          const float2 inner = __ldg(reinterpret_cast<const float2*>(&kernel.sorted.entries[innerPlace]));
          const float deltaR = middle.r - inner.x;
          const float z0 = fmaf((inner.y - middle.z) * roughInverse(deltaR), middle.r, middle.z);
          memory.z0s[held / kPerLoad][lane()].each[held % kPerLoad] = __half_as_ushort(__float2half_rn(z0));
          memory.places[held][lane()] = innerPlace;
          shortest = fminf(shortest, deltaR);
          longest = fmaxf(longest, deltaR);
        }
      } while (!anyLane(chunk.bits != 0) && (more = scanner.next(kernel, middle, chunk)));
      matchOutgoing(outgoing, held, Z0Window(middle, shortest, longest, thetaPerMomentum));
      if (more && anyLane(search.graph.hopeless())) break;
    }
    drain(true);
  }
};

}  // namespace

__device__ void Connect::onDevice(const KernelContext& context) const {
  __shared__ WarpMemory memory[kThreads / kWarpSize];
  // The last warp, which seldom has a row to do, judges the work of the whole event.
  if (eventThread() >= eventThreads() - kWarpSize) {
    atomic::Key64 triplets = 0;
    for (unsigned sector = lane(); sector < Search::kSectors; sector += kWarpSize) {
      triplets += search.combinationsIn(sector, [this](unsigned layer) { return sorted.binsOf(layer); });
    }
    for (unsigned step = kWarpSize / 2; step != 0; step /= 2) triplets += __shfl_xor_sync(kWholeWarp, triplets, step);
    if (!search.affords(context, triplets)) return;
  }

  // The work is cut into rows of 32 middle hits of one layer. Lane j finds where the rows of junction j end.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  if (lane() < search.topology.junctions.size()) {
    const std::uint32_t* bins = sorted.binsOf(search.topology.junctions[lane()].layer);
    begin = bins[0];
    end = bins[PhiBins::kCount];
  }
  const std::uint32_t rows = (end - begin + kWarpSize - 1) / kWarpSize;
  std::uint32_t rowsEnd = rows;
  for (unsigned step = 1; step < kLayers; step *= 2) {
    const std::uint32_t below = __shfl_up_sync(kWholeWarp, rowsEnd, step);
    if (lane() >= step) rowsEnd += below;
  }

  for (std::uint32_t row = eventThread() / kWarpSize;; row += eventThreads() / kWarpSize) {
    const unsigned later = __ballot_sync(kWholeWarp, row < rowsEnd && rows != 0);
    if (later == 0) return;
    const unsigned junction = math::lowestBit(later);
    const std::uint32_t place =
        __shfl_sync(kWholeWarp, begin + (row - (rowsEnd - rows)) * kWarpSize, junction) + lane();
    const std::uint32_t last = __shfl_sync(kWholeWarp, end, junction) - 1;
    WarpSearch{*this, context, memory[threadIdx.x / kWarpSize], search.topology.junctions[junction], min(place, last)}
        .run(place <= last);
  }
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Connect)
