#include "Kernels.h"
#include "Neighbours.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

/// The two ends of a cluster on one axis, and the charge at each.
struct Extent {
  std::uint32_t first = ~0U;
  std::uint32_t last = 0;
  std::uint32_t firstCharge = 0;
  std::uint32_t lastCharge = 0;

  HS_DEVICE_INLINE void add(std::uint32_t at, std::uint32_t charge) {
    if (at < first) firstCharge = 0;
    if (at <= first) firstCharge += charge;
    if (at > last) lastCharge = 0;
    if (at >= last) lastCharge += charge;
    first = min(first, at);
    last = max(last, at);
  }
};

/// The clustering of one unit. Index can number its words.
template <class Kernel, class Neighbours, class Index>
struct UnitWork {
  static constexpr unsigned kThreads = Kernel::kThreads;
  static constexpr unsigned kLoadsAtOnce = kThreads > FindClusters::kThreads ? 2 : 3;
  static constexpr bool kLarge = sizeof(Index) == sizeof(std::uint32_t);

  const FindClusters& kernel;
  Unit unit;
  Neighbours neighbours;
  // One element for each word.
  Pixel* pixels;
  std::uint32_t* parents;
  std::uint16_t* charges;
  /// The first word of each cluster. It takes the place of the neighbours' table.
  Index* roots;

  HS_DEVICE_INLINE std::uint32_t size() const { return unit.end - unit.begin; }

  struct Looked {
    Digi digi;
    GainCodes codes;
  };

  HS_DEVICE_INLINE void unpack(const KernelContext& context) const {
    const Unpacking& unpacking = kernel.unpacking;
    const Unpacker unpacker = unpacking.unpacker;
    Digi* digis = unpacking.digis.digis.data();
    bool doubtful = false;
    forEachPayload([&](std::uint32_t begin, const Payload& payload) {
      const std::uint32_t* words = &unpacking.words[begin + payload.shift];
      forEachLoaded<kLarge ? 1 : kLoadsAtOnce, kThreads>(
          threadIdx.x, payload.end - begin,
          [&](std::uint32_t k) {
            const PayloadWord word{__ldg(words + k)};
            const Digi digi = unpacker.locate(word, payload.fedIndex);
            doubtful |= !digi.valid() & (word.bits != 0);
            return Looked{digi, unpacker.codesOf(digi.valid() ? digi : Digi{0})};
          },
          [&](std::uint32_t k, const Looked& looked) {
            const Digi digi = looked.digi.valid() ? unpacker.calibrate(looked.digi, looked.codes) : Digi{};
            const std::uint32_t i = begin - unit.begin + k;
            digis[begin + k] = digi;
            pixels[i].key = digi.valid() ? PixelKey::of(digi) : 0;
            charges[i] = digi.charge;
            parents[i] = i;
          });
    });
    if (!doubtful) return;
    forEachPayload([&](std::uint32_t begin, const Payload& payload) {
#pragma unroll 1
      for (std::uint32_t position = begin + threadIdx.x; position < payload.end; position += kThreads) {
        if (!unpacking.unpacker.locate({unpacking.words[position + payload.shift]}, payload.fedIndex).valid()) {
          unpacking.noteError(context, payload, position);
        }
      }
    });
  }

  template <class F>
  HS_DEVICE_INLINE void forEachPayload(F f) const {
#pragma unroll 1
    for (std::uint32_t begin = unit.begin, next = unit.firstPayload; begin < unit.end; ++next) {
      const Payload payload = kernel.unpacking.payloads[next];
      f(begin, payload);
      begin = payload.end;
    }
  }

  HS_DEVICE_INLINE std::uint32_t rootOf(std::uint32_t i) const {
    std::uint32_t root = i;
    for (std::uint32_t below = ~0U; below != root;) {
      below = parents[root];
      root = parents[below];
    }
    // Shortens the long chains of a huge cluster. A reader gets either value, and both lead to the root.
    if constexpr (kLarge) parents[i] = root;
    return root;
  }

  /// Walks round the pixels of a cluster.
  HS_DEVICE_INLINE Cluster summarise(std::uint32_t root) const {
    Extent rows;
    Extent columns;
    std::uint32_t charge = 0;
    std::uint32_t i = root;
#pragma unroll 1
    do {
      const Pixel pixel = pixels[i];
      const std::uint32_t own = charges[i];
      rows.add(pixel.key % PixelKey::kColumnStep, own);
      columns.add(pixel.key | (PixelKey::kColumnStep - 1), own);
      charge += own;
      i = pixel.link;
    } while (i != root);
    return {static_cast<std::uint16_t>(PixelKey::module(columns.first)),
            static_cast<std::uint8_t>(PixelKey::row(rows.first)),
            static_cast<std::uint8_t>(PixelKey::row(rows.last)),
            static_cast<std::uint16_t>(PixelKey::column(columns.first)),
            static_cast<std::uint16_t>(PixelKey::column(columns.last)),
            charge,
            unit.begin + root,
            rows.firstCharge,
            rows.lastCharge,
            columns.firstCharge,
            columns.lastCharge};
  }

  HS_DEVICE_INLINE void run(const KernelContext& context) const {
    const BlockTeam<kThreads> team;
    neighbours.clear();
    unpack(context);
    __syncthreads();
    team.forEach(size(), [&](std::uint32_t i) {
      if (const std::uint32_t key = pixels[i].key; key != 0) neighbours.insert(i, key);
    });
    if (kernel.unpacking.unpacker.countOnce) {
      team.forEachInStep(size(), [&](std::uint32_t i, bool active) {
        const std::uint32_t key = active ? pixels[i].key : 0;
        if (neighbours.firstWord(key) == i || key == 0) return;
        charges[i] = 0;
        kernel.unpacking.digis.digis[unit.begin + i].charge = 0;
      });
    }
    team.forEachInStep(size(), [&](std::uint32_t i, bool active) { neighbours.join(i, active ? pixels[i].key : 0); });
    const std::uint32_t clusters = team.select(
        size(), [&](std::uint32_t i) { return (pixels[i].key != 0) & (parents[i] == i); },
        [&](std::uint32_t i, std::uint32_t rank) {
          roots[rank] = static_cast<Index>(i);
          pixels[i].link = i;
        });
    team.forEach(size(), [&](std::uint32_t i) {
      if (const std::uint32_t root = rootOf(i); root != i) pixels[i].link = atomicExch(&pixels[root].link, i);
    });

    const UnitClusters& found = kernel.found;
    if (team.leads()) found.perUnit[blockIdx.x] = clusters;
#pragma unroll 1
    for (std::uint32_t number = threadIdx.x; number < clusters; number += kThreads) {
      Cluster cluster = summarise(roots[number]);
      if (kernel.unpacking.unpacker.calibration.keeps(cluster.module, cluster.charge)) {
        atomicAdd(&found.perModule[cluster.module], 1);
      } else {
        atomicOr(&found.perModule[cluster.module], UnitClusters::kHasFailed);
        cluster.module = Digi::kNoModule;
      }
      found.clusters[unit.begin + number] = cluster;
    }
  }
};

template <class Kernel>
HS_DEVICE_INLINE void clusterLargeUnit(const Kernel& kernel, const KernelContext& context) {
  const Unit unit = kernel.found.units[blockIdx.x];
  const std::uint32_t size = unit.end - unit.begin;
  // A payload is a whole number of 64-bit words, so the table stays aligned to 16 bytes.
  std::uint32_t* space = &kernel.scratch[unit.scratch];
  auto* pixels = reinterpret_cast<Pixel*>(space);
  std::uint32_t* parents = space + 2 * size;
  auto* charges = reinterpret_cast<std::uint16_t*>(space + 3 * size);
  std::uint32_t* table = space + 4 * size;
  static_assert(FindClusters::kScratchPerWord == 8);
  UnitWork<Kernel, PixelTable<Kernel>, std::uint32_t>{kernel,  unit, {pixels, parents, table, size}, pixels, parents,
                                                      charges, table}
      .run(context);
}

template <class Kernel>
HS_DEVICE_INLINE void clusterUnit(const Kernel& kernel, const KernelContext& context) {
  constexpr std::uint32_t kWords = Kernel::kSharedWords;
  static_assert(kWords >= FindClusters::kSharedWords, "only larger units than that have scratch");
  __shared__ Pixel pixels[kWords + 1];
  __shared__ std::uint32_t parents[kWords];
  __shared__ std::uint16_t charges[kWords];
  __shared__ union alignas(16) {
    std::uint32_t heads[ColumnChains<Kernel>::kHeads];
    std::uint16_t roots[kWords];
  } table;

  const Unit unit = kernel.found.units[blockIdx.x];
  if (unit.end - unit.begin > kWords) return clusterLargeUnit(kernel, context);
  UnitWork<Kernel, ColumnChains<Kernel>, std::uint16_t>{
      kernel, unit, {pixels, parents, table.heads}, pixels, parents, charges, table.roots}
      .run(context);
}

}  // namespace

__device__ void FindClusters::onDevice(const KernelContext& context) const { clusterUnit(*this, context); }

__device__ void FindClustersAlone::onDevice(const KernelContext& context) const { clusterUnit(*this, context); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FindClusters)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FindClustersAlone)
