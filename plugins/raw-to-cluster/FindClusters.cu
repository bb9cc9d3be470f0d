#include "Kernels.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

constexpr unsigned kThreads = FindClusters::kThreads;
constexpr std::uint32_t kNone = ~0U;

/// A pixel as one number, such that its neighbours are a fixed step away, even at the edge. No pixel has the key 0.
struct PixelKey {
  static constexpr unsigned kColumnShift = 8;
  static constexpr unsigned kModuleShift = 17;
  static constexpr std::uint32_t kColumnStep = 1U << kColumnShift;

  static __device__ std::uint32_t of(Digi digi) {
    return (digi.module << kModuleShift) + ((digi.column + 1) << kColumnShift) + (digi.row + 1);
  }
  static __device__ unsigned row(std::uint32_t key) { return key % kColumnStep - 1; }
  static __device__ unsigned column(std::uint32_t key) { return key % (1U << kModuleShift) / kColumnStep - 1; }
  static __device__ unsigned module(std::uint32_t key) { return key >> kModuleShift; }
};

/// The sums kept for each cluster. The first two start at their highest value, and the others at 0.
enum Field : unsigned {
  kFirstRow,
  kFirstColumn,
  kLastRow,
  kLastColumn,
  kCharge,
  kFirstRowCharge,
  kLastRowCharge,
  kFirstColumnCharge,
  kLastColumnCharge,
  kFirstWord,
  kFields,
};
static_assert(FindClusters::kScratchPerWord == kFields + 4);

/// The clustering of one unit. Small is 16 bits in shared memory, and 32 bits in global memory.
template <class Small>
struct UnitWork {
  const FindClusters& kernel;
  Unit unit;
  // One element for each word.
  std::uint32_t* keys;
  std::uint32_t* parents;
  Small* charges;
  Small* clusterOf;
  /// First a hash table from pixels to words, then the sums of up to `batch` clusters.
  std::uint32_t* table;
  unsigned tableBits;
  std::uint32_t batch;

  __device__ std::uint32_t size() const { return unit.end - unit.begin; }
  __device__ std::uint32_t home(std::uint32_t key) const { return key * 0x9e3779b1U >> (32 - tableBits); }
  __device__ std::uint32_t next(std::uint32_t place) const { return (place + 1) & ((1U << tableBits) - 1); }
  __device__ std::uint32_t& sum(Field field, std::uint32_t cluster) const { return table[field * batch + cluster]; }

  HS_DEVICE_INLINE void unpack(const KernelContext& context) const {
    const Unpacking& unpacking = kernel.unpacking;
    const Unpacker unpacker = unpacking.unpacker;
    const auto words = unpacking.words;
    const auto digis = unpacking.digis.digis;
    std::uint32_t nextPayload = unit.firstPayload;
    Payload payload{unit.begin, 0};
    for (std::uint32_t i = threadIdx.x; i < size(); i += kThreads) {
      const std::uint32_t position = unit.begin + i;
      const PayloadWord word{words[position]};
      while (position >= payload.end) payload = unpacking.payloads[nextPayload++];
      Digi digi;
      if (unpacker.locate(word, payload.fedIndex, digi)) {
        digi = unpacker.calibrate(digi);
      } else if (word.bits != 0) {
        unpacking.noteError(context, payload.fedIndex, position);
      }
      digis[position] = digi;
      keys[i] = digi.valid() ? PixelKey::of(digi) : 0;
      charges[i] = digi.charge;
      parents[i] = i;
    }
    for (std::uint32_t i = threadIdx.x; i < (1U << tableBits) / 4; i += kThreads) {
      reinterpret_cast<uint4*>(table)[i] = {kNone, kNone, kNone, kNone};
    }
    __syncthreads();
  }

  HS_DEVICE_INLINE void insert(std::uint32_t i) const {
    const std::uint32_t key = keys[i];
    if (key == 0) return;
    for (std::uint32_t place = home(key);; place = next(place)) {
      const std::uint32_t other = atomicCAS(&table[place], kNone, i);
      if (other == kNone) return;
      if (keys[other] == key) return atomic::unite(parents, i, other);
    }
  }

  /// The word with this pixel, for the lanes that want to know; kNone if there is none. The whole warp calls it.
  HS_DEVICE_INLINE std::uint32_t find(std::uint32_t key, bool wanted) const {
    std::uint32_t place = home(key);
    std::uint32_t other = wanted ? table[place] : kNone;
    while (other != kNone && keys[other] != key) other = table[place = next(place)];
    __syncwarp();
    return other;
  }

  /// A diagonal neighbour matters only if no direct neighbour already leads to it. The whole warp calls it.
  HS_DEVICE_INLINE void joinNeighbours(std::uint32_t i, bool active) const {
    const std::uint32_t key = active ? keys[i] : 0;
    const std::uint32_t left = find(key - PixelKey::kColumnStep, key != 0);
    const std::uint32_t below = find(key - 1, key != 0);
    const bool open = key != 0 && left == kNone;
    // At least one of each two is kNone, which is the largest number.
    const std::uint32_t upper = min(left, find(key - PixelKey::kColumnStep + 1, open));
    const std::uint32_t lower = min(below, find(key - PixelKey::kColumnStep - 1, open && below == kNone));
    if (min(upper, lower) != kNone) atomic::unite(parents, i, min(upper, lower));
    __syncwarp();
    if (max(upper, lower) != kNone) atomic::unite(parents, i, max(upper, lower));
  }

  HS_DEVICE_INLINE std::uint32_t rootOf(std::uint32_t i) const {
    std::uint32_t root = i;
    for (std::uint32_t parent = parents[root]; parent != root; parent = parents[root]) root = parent;
    // Shortens the long chains of a huge cluster. A reader gets either value, and both lead to the root.
    if constexpr (sizeof(Small) == sizeof(std::uint32_t)) parents[i] = root;
    return root;
  }

  /// Sums the clusters from `first` on, at most `batch` of them.
  HS_DEVICE_INLINE void summarise(std::uint32_t first, std::uint32_t count) const {
    const BlockTeam<kThreads> team;
    team.forEach(count, [&](std::uint32_t cluster) {
#pragma unroll
      for (unsigned field = 0; field < kFirstWord; ++field) sum(Field{field}, cluster) = field < kLastRow ? kNone : 0;
    });
    team.forEach(size(), [&](std::uint32_t i) {
      const std::uint32_t key = keys[i];
      if (key == 0) return;
      const std::uint32_t root = rootOf(i);
      const Small number = clusterOf[root];
      if (root != i) clusterOf[i] = number;
      const std::uint32_t cluster = number - first;
      if (cluster >= count) return;
      if (root == i) sum(kFirstWord, cluster) = i;
      atomicMin(&sum(kFirstRow, cluster), PixelKey::row(key));
      atomicMax(&sum(kLastRow, cluster), PixelKey::row(key));
      atomicMin(&sum(kFirstColumn, cluster), PixelKey::column(key));
      atomicMax(&sum(kLastColumn, cluster), PixelKey::column(key));
      atomicAdd(&sum(kCharge, cluster), charges[i]);
    });
    team.forEach(size(), [&](std::uint32_t i) {
      const std::uint32_t key = keys[i];
      if (key == 0) return;
      const std::uint32_t cluster = clusterOf[i] - first;
      if (cluster >= count) return;
      const std::uint32_t charge = charges[i];
      // On an axis where the cluster is one pixel long, only the first of the two sums is kept.
      if (PixelKey::row(key) == sum(kFirstRow, cluster)) {
        atomicAdd(&sum(kFirstRowCharge, cluster), charge);
      } else if (PixelKey::row(key) == sum(kLastRow, cluster)) {
        atomicAdd(&sum(kLastRowCharge, cluster), charge);
      }
      if (PixelKey::column(key) == sum(kFirstColumn, cluster)) {
        atomicAdd(&sum(kFirstColumnCharge, cluster), charge);
      } else if (PixelKey::column(key) == sum(kLastColumn, cluster)) {
        atomicAdd(&sum(kLastColumnCharge, cluster), charge);
      }
    });
  }

  HS_DEVICE_INLINE Cluster assemble(std::uint32_t cluster) const {
    const std::uint32_t word = sum(kFirstWord, cluster);
    Cluster made{static_cast<std::uint16_t>(PixelKey::module(keys[word])),
                 static_cast<std::uint8_t>(sum(kFirstRow, cluster)),
                 static_cast<std::uint8_t>(sum(kLastRow, cluster)),
                 static_cast<std::uint16_t>(sum(kFirstColumn, cluster)),
                 static_cast<std::uint16_t>(sum(kLastColumn, cluster)),
                 sum(kCharge, cluster),
                 unit.begin + word,
                 sum(kFirstRowCharge, cluster),
                 sum(kLastRowCharge, cluster),
                 sum(kFirstColumnCharge, cluster),
                 sum(kLastColumnCharge, cluster)};
    if (made.firstRow == made.lastRow) made.lastRowCharge = made.charge;
    if (made.firstColumn == made.lastColumn) made.lastColumnCharge = made.charge;
    return made;
  }

  HS_DEVICE_INLINE void run(const KernelContext& context) const {
    const BlockTeam<kThreads> team;
    unpack(context);
    team.forEach(size(), [&](std::uint32_t i) { insert(i); });
    team.forEachInStep(size(), [&](std::uint32_t i, bool active) { joinNeighbours(i, active); });
    const std::uint32_t clusters = team.select(
        size(), [&](std::uint32_t i) { return keys[i] != 0 && parents[i] == i; },
        [&](std::uint32_t i, std::uint32_t rank) { clusterOf[i] = static_cast<Small>(rank); });

    const UnitClusters& found = kernel.found;
    std::uint32_t kept = 0;
    for (std::uint32_t first = 0; first < clusters; first += batch) {
      const std::uint32_t count = min(batch, clusters - first);
      summarise(first, count);
      kept += team.select(
          count,
          [&](std::uint32_t cluster) {
            const unsigned module = PixelKey::module(keys[sum(kFirstWord, cluster)]);
            const bool keep = kernel.unpacking.unpacker.calibration.keeps(module, sum(kCharge, cluster));
            if (keep) {
              atomicAdd(&found.perModule[module], 1);
            } else {
              atomicOr(&found.perModule[module], UnitClusters::kHasFailed);
            }
            return keep;
          },
          [&](std::uint32_t cluster, std::uint32_t rank) {
            found.clusters[unit.begin + kept + rank] = assemble(cluster);
          });
    }
    if (team.leads()) found.perUnit[blockIdx.x] = kept;
  }
};

}  // namespace

__device__ void FindClusters::onDevice(const KernelContext& context) const {
  constexpr unsigned kTableBits = 12;
  __shared__ std::uint32_t keys[kSharedWords];
  __shared__ std::uint32_t parents[kSharedWords];
  __shared__ std::uint16_t charges[kSharedWords];
  __shared__ std::uint16_t clusterOf[kSharedWords];
  __shared__ alignas(16) std::uint32_t table[1U << kTableBits];

  const Unit unit = found.units[blockIdx.x];
  const std::uint32_t size = unit.end - unit.begin;
  if (size <= kSharedWords) {
    constexpr std::uint32_t kBatch = (1U << kTableBits) / kFields;
    UnitWork<std::uint16_t>{*this, unit, keys, parents, charges, clusterOf, table, kTableBits, kBatch}.run(context);
  } else {
    // A payload is a whole number of 64-bit words, so the table stays aligned to 16 bytes.
    std::uint32_t* space = &scratch[unit.scratch];
    const unsigned bits = 32 - __clz(static_cast<int>(2 * size));
    UnitWork<std::uint32_t>{*this, unit, space, space + size, space + 2 * size, space + 3 * size, space + 4 * size,
                            bits,  size}
        .run(context);
  }
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FindClusters)
