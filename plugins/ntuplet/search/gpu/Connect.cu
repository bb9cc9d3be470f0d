// A warp takes 32 middle hits through three sieves, each finer and costlier than the last:
//
//   1. The Scanner finds the hits that may form doublets. The incoming ones are held, as their z at the beam.
//   2. The outgoing ones are shared out over the warp, and each finds the held ones within its window of z.
//   3. Those triplets are shared out again, and meet the exact cuts.

#include "hitstream/kernel/Entry.cuh"
#include "search/gpu/Connect.h"
#include "search/gpu/Scanner.cuh"
#include "search/gpu/Z0Window.h"

namespace hitstream::pixel {
namespace {

/// The incoming doublets that a middle hit holds at once, from at most kHeldChunks chunks. It takes more in further
/// rounds. An odd number of loads for each hit keeps neighbours in different banks.
constexpr unsigned kPerLoad = 8;
constexpr unsigned kHeld = 7 * kPerLoad;
constexpr unsigned kHeldChunks = 6;

/// A held doublet is 16 bits: a cell of z at the beam, above the offset of its inner hit in a chunk. The cells span the
/// z0 cut, and wrap around.
constexpr unsigned kCells = 1U << (16 - Chunk::kOffsetBits);

/// The nearest whole number, in the low bits.
HS_DEVICE_INLINE std::uint32_t nearestCell(float cells) {
  constexpr float kUnitInLastPlace = 0x1.8p23F;
  return __float_as_uint(cells + kUnitInLastPlace);
}

/// A window on held doublets. Hopper adds and compares two of them in one instruction.
class CellRange {
 public:
  /// The cells within `reach` of `centre`; all of them if `reach` is infinite or NaN.
  HS_DEVICE_INLINE CellRange(float centre, float reach) {
    const std::uint32_t first = nearestCell(centre - reach);
    const std::uint32_t cells = reach < kCells / 2 - 2 ? nearestCell(centre + reach) - first + 1 : 0;
    minusFirst_ = twice(-first << Chunk::kOffsetBits);
    width_ = twice((cells << Chunk::kOffsetBits) - 1);
    minusWidth_ = twice(-width_);
  }

  /// Bit i is set if doublet 2i lies outside, and bit 16 + i if doublet 2i + 1 does.
  HS_DEVICE_INLINE std::uint32_t outside(uint4 eight) const {
    std::uint32_t bits = 0;
    for (const std::uint32_t two : {eight.w, eight.z, eight.y, eight.x}) {
      bits = 2 * bits + __viaddmin_u16x2(__viaddmax_u16x2(two, minusFirst_, width_), minusWidth_, 0x10001);
    }
    return bits;
  }

 private:
  static HS_DEVICE_INLINE std::uint32_t twice(std::uint32_t half) { return __byte_perm(half, 0, 0x1010); }

  std::uint32_t minusFirst_;
  std::uint32_t width_;
  std::uint32_t minusWidth_;
};

/// A place in the sorted lists fits in this many bits.
constexpr unsigned kPlaceBits = 24;
static_assert(SortedHits::placesFor(kMaxHits, kMaxLists) <= 1U << kPlaceBits);

/// A doublet from the middle hit of a lane to the hit at a place.
struct Outgoing {
  std::uint32_t bits;

  static HS_DEVICE_INLINE Outgoing to(std::uint32_t place) { return {place * kWarpSize + threadIdx.x}; }
  HS_DEVICE_INLINE unsigned lane() const { return bits % kWarpSize; }
  HS_DEVICE_INLINE std::uint32_t place() const { return bits / kWarpSize; }
};

struct alignas(8) Triplet {
  Outgoing outgoing;
  /// Of the incoming doublet, among those that the middle hit holds.
  std::uint32_t slot;
};

/// Lets the whole warp work on what single lanes have found. It must not fill the warp before a push().
template <class Item>
struct WarpQueue {
  Item* items;
  unsigned size = 0;

  HS_DEVICE_INLINE void push(bool wanted, Item item) {
    const unsigned votes = __ballot_sync(kWholeWarp, wanted);
    if (wanted) items[size + __popc(votes & lanesBelow())] = item;
    size += __popc(votes);
  }

  HS_DEVICE_INLINE bool fillsWarp() const { return size >= kWarpSize; }

  /// Gives each lane one item, as far as they go.
  HS_DEVICE_INLINE bool pop(Item& item) {
    const unsigned count = min(size, kWarpSize);
    size -= count;
    __syncwarp();
    if (threadIdx.x < count) item = items[size + threadIdx.x];
    __syncwarp();
    return threadIdx.x < count;
  }
};

struct WarpMemory {
  union Held {
    uint4 loads[kHeld / kPerLoad];
    std::uint16_t each[kHeld];
  };

  /// The chunk from which the doublets come that are held from `firstSlot` on.
  struct Source {
    std::uint32_t first : kPlaceBits;
    std::uint32_t firstSlot : 32 - kPlaceBits;
  };

  /// What any lane needs to know of a middle hit.
  struct alignas(16) Middle {
    Z0Window window;
    float z;
    std::uint32_t held;
  };

  Held held[kWarpSize];
  Middle middles[kWarpSize];
  Source sources[kHeldChunks][kWarpSize];
  Triplet triplets[2 * kWarpSize];
  Outgoing outgoing[2 * kWarpSize];
};

/// The search from the middle hits of one warp, which are all on one layer.
class WarpSearch {
 public:
  HS_DEVICE_INLINE WarpSearch(const Connect& kernel, const KernelContext& context, WarpMemory& memory,
                              unsigned junction, std::uint32_t hit)
      : kernel_(kernel),
        context_(context),
        memory_(memory),
        junction_(junction),
        hit_(hit),
        middle_(kernel.search.searchHit(hit)) {}

  /// Returns false if the search has become hopeless, as do the functions below.
  HS_DEVICE_INLINE bool run(Slice incoming, Slice outgoing, bool active) {
    const Search& search = kernel_.search;
    bool starts = false;
    for (std::uint32_t left = junction().outgoing; left != 0;) {
      starts |= DoubletCuts::mayStart(middle_, search.topology.pairs[takeHighestBit(left)]);
    }

    Scanner<true> scanner(junction().incoming, incoming, active & starts);
    Chunk chunk;
    for (bool more = true; more;) {
      __syncwarp();
      Holding holding;
      for (chunks_ = 0; chunks_ < kHeldChunks;) {
        if (!anyLane(chunk.bits != 0) && !(more = scanner.next(kernel_, middle_, chunk))) break;
        hold(chunk, holding);
        if (anyLane(chunk.bits != 0)) break;
      }
      if (chunks_ == 0) break;
      const Z0Window window(middle_, holding.shortest, holding.longest, search.thetaPerMomentum(hit_));
      memory_.middles[threadIdx.x] = {window, middle_.z, holding.count};
      if (!matchOutgoing(outgoing, holding.count != 0)) return false;
    }
    return true;
  }

 private:
  struct Holding {
    unsigned count = 0;
    /// Of the differences in r.
    float shortest = INFINITY;
    float longest = 0;
  };

  HS_DEVICE_INLINE const Junction& junction() const { return kernel_.search.topology.junctions[junction_]; }
  HS_DEVICE_INLINE float cellsPerCm() const { return kCells / 2 * roughInverse(kernel_.search.doubletCuts.maxZ0); }

  /// Takes as much of a chunk as there is room for.
  HS_DEVICE_INLINE void hold(Chunk& chunk, Holding& holding) {
    memory_.sources[chunks_++][threadIdx.x] = {chunk.first, holding.count};
    const HitCouple* couples = &kernel_.sorted.couples[chunk.first / 2];
    const float r = middle_.r * cellsPerCm();
    const float z = middle_.z * cellsPerCm();
    std::uint16_t* held = memory_.held[threadIdx.x].each;
    unsigned slot = holding.count;
    holding.count = min(slot + __popc(chunk.bits), kHeld);
#pragma unroll 1
    for (; slot < holding.count; ++slot) {
      const unsigned offset = takeHighestBit(chunk.bits);
      const HitCouple::Point inner = pointAt(couples, offset);
      const float deltaR = middle_.r - inner.r;
      const std::uint32_t cell = nearestCell(fmaf((inner.z - middle_.z) * roughInverse(deltaR), r, z));
      held[slot] = static_cast<std::uint16_t>((cell << Chunk::kOffsetBits) + offset);
      holding.shortest = fminf(holding.shortest, deltaR);
      holding.longest = fmaxf(holding.longest, deltaR);
    }
  }

  /// Tries every outgoing doublet against those that are held.
  HS_DEVICE_INLINE bool matchOutgoing(Slice slice, bool active) {
    Scanner<false> scanner(junction().outgoing, slice, active);
    Chunk chunk;
    for (bool last = false; !last;) {
      last = !anyLane(chunk.bits != 0) && !scanner.next(kernel_, middle_, chunk);
      if (!last) {
        do {
          const bool has = chunk.bits != 0;
          outgoing_.push(has, Outgoing::to(chunk.first + takeHighestBit(chunk.bits)));
        } while (anyLane(chunk.bits != 0) & !outgoing_.fillsWarp());
      }
      if ((last || outgoing_.fillsWarp()) && !findTriplets(last)) return false;
    }
    return true;
  }

  /// Works off a warp's worth of outgoing doublets. If they are the `last`, no triplet is left behind.
  HS_DEVICE_INLINE bool findTriplets(bool last) {
    constexpr unsigned kSlotsPerPass = 32;
    Outgoing outgoing{};
    const bool active = outgoing_.pop(outgoing);
    for (unsigned first = 0;; first += kSlotsPerPass) {
      const WarpMemory::Middle middle = memory_.middles[outgoing.lane()];
      const unsigned slots = active ? middle.held - min(middle.held, first) : 0;
      const unsigned most = warpMax(slots);
      const CellRange range = windowOf(middle, outgoing.place());
      std::uint32_t outside = 0;
#pragma unroll
      for (unsigned slot = 0; slot < kSlotsPerPass; slot += kPerLoad) {
        if (slot >= most) break;
        outside += range.outside(memory_.held[outgoing.lane()].loads[(first + slot) / kPerLoad]) << slot / 2;
      }
      std::uint32_t matches = ~outside & __byte_perm(lowBits((slots + 1) / 2), lowBits(slots / 2), 0x5410);

      const bool lastPass = most <= kSlotsPerPass;
      for (bool more = true; more;) {
        const bool has = matches != 0;
        const unsigned bit = takeHighestBit(matches);
        triplets_.push(has, {outgoing, first + bit % 16 * 2 + bit / 16});
        more = anyLane(matches != 0);
        while (triplets_.size >= (last && lastPass && !more ? 1 : kWarpSize)) {
          if (!connectTriplets()) return false;
        }
      }
      if (lastPass) return true;
    }
  }

  HS_DEVICE_INLINE CellRange windowOf(const WarpMemory::Middle& middle, std::uint32_t place) const {
    constexpr float kRoundingCells = 0.01F;
    const HitCouple::Point outer = pointAt(kernel_.sorted.couples.data(), place);
    const float deltaR = outer.r - middle.window.r;
    const float inverse = roughInverse(deltaR);
    const float slope = (outer.z - middle.z) * inverse;
    const float reach = middle.window.halfWidth(deltaR, inverse, roughSqrt(fmaf(slope, slope, 1.F)));
    return {fmaf(-slope, middle.window.r, middle.z) * cellsPerCm(), fmaf(reach, cellsPerCm(), kRoundingCells)};
  }

  HS_DEVICE_INLINE bool connectTriplets() {
    Triplet triplet{};
    const bool active = triplets_.pop(triplet);
    const unsigned owner = triplet.outgoing.lane();
    const std::uint32_t middle = __shfl_sync(kWholeWarp, hit_, owner);
    bool hopeful = true;
    if (active) {
      std::uint32_t first = 0;
#pragma unroll
      for (unsigned chunk = 0; chunk < kHeldChunks && chunk < chunks_; ++chunk) {
        const WarpMemory::Source source = memory_.sources[chunk][owner];
        if (source.firstSlot <= triplet.slot) first = source.first;
      }
      const ListedHit inner = kernel_.sorted.hits[first + memory_.held[owner].each[triplet.slot] % Chunk::kPlaces];
      const ListedHit outer = kernel_.sorted.hits[triplet.outgoing.place()];
      if (kernel_.search.aligned(inner.number, middle, outer.number)) {
        hopeful = kernel_.tryConnect(context_, junction().pairWith[inner.layer], junction().pairWith[outer.layer],
                                     inner.number, middle, outer.number);
      }
    }
    __syncwarp();
    return !anyLane(!hopeful);
  }

  const Connect& kernel_;
  const KernelContext& context_;
  WarpMemory& memory_;
  unsigned junction_;
  /// This lane's middle hit.
  std::uint32_t hit_;
  SearchHit middle_;
  /// That this round holds doublets from.
  unsigned chunks_ = 0;
  WarpQueue<Outgoing> outgoing_{memory_.outgoing};
  WarpQueue<Triplet> triplets_{memory_.triplets};
};

HS_DEVICE_INLINE void searchRows(const Connect& kernel, const KernelContext& context, unsigned slices) {
  static_assert(Connect::kThreads == kWarpSize && kLayers <= kWarpSize);
  __shared__ WarpMemory memory;
  const Search& search = kernel.search;
  const SortedHits& sorted = kernel.sorted;
  const std::uint32_t step = gridDim.x / (slices * slices);
  // The work is cut into rows of 32 middle hits of one layer.
  for (std::uint32_t row = blockIdx.x / (slices * slices);; row += step) {
    // Lane j finds where the rows of junction j end. Finding that again for a further row spares registers.
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    if (threadIdx.x < search.topology.junctions.size()) {
      const std::uint32_t* bins = sorted.binsOf(search.topology.junctions[threadIdx.x].layer);
      begin = bins[0];
      end = bins[PhiBins::kCount];
    }
    const std::uint32_t rows = (end - begin + kWarpSize - 1) / kWarpSize;
    const std::uint32_t rowsEnd = warpInclusiveSum(rows);
    const unsigned later = __ballot_sync(kWholeWarp, row < rowsEnd && rows != 0);
    if (later == 0) return;
    const bool lastRow = !anyLane(row + step < rowsEnd);
    const unsigned junction = math::lowestBit(later);
    const std::uint32_t place =
        __shfl_sync(kWholeWarp, begin + (row - (rowsEnd - rows)) * kWarpSize, junction) + threadIdx.x;
    const std::uint32_t last = __shfl_sync(kWholeWarp, end, junction) - 1;
    WarpSearch warp(kernel, context, memory, junction, sorted.hits[min(place, last)].number);
    if (!warp.run({blockIdx.x % slices, slices}, {blockIdx.x / slices % slices, slices}, place <= last) || lastRow)
      return;
  }
}

}  // namespace

__device__ void Connect::onDevice(const KernelContext& context) const { searchRows(*this, context, 1); }

__device__ void ConnectAlone::onDevice(const KernelContext& context) const { searchRows(*this, context, kSlices); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Connect)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::ConnectAlone)
