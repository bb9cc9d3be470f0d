#pragma once

#include <cstdint>

#include "Unpacker.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/phase1/Clusters.h"

namespace hitstream::pixel {

/// The payload of one FED in the word list. It begins where the one before it ends.
struct alignas(16) Payload {
  std::uint32_t end;
  std::uint32_t fedIndex;
  /// The list is never made: its word i is word i + shift of the event, modulo 2^32.
  std::uint32_t shift;
};

/// The words of a unit (see UnpackingTables) in one event.
struct alignas(16) Unit {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t firstPayload;
  /// Where its work space starts, if it is too large for shared memory.
  std::uint32_t scratch;
};

/// What both traversals start from and write the digis to.
struct Unpacking {
  Unpacker unpacker;
  /// The whole event.
  Span<const std::uint32_t> words;
  Span<const Payload> payloads;
  Digis digis;
  Room errorRoom;

  /// For a word that has no pixel.
  HS_INLINE void noteError(const KernelContext& context, const Payload& payload, std::uint32_t position) const {
    WordError error{};
    if (!unpacker.diagnose({words[position + payload.shift]}, payload.fedIndex, position, error)) return;
    const std::uint32_t index = atomic::add(*digis.errors.counter(), 1U);
    if (index < errorRoom.size) {
      digis.errors[index] = error;
    } else {
      context.overflow(errorRoom, index + 1);
    }
  }
};

/// The CPU's traversal: module by module, on a map of the sensor.
struct ClusterOnHost {
  static constexpr const char* kName = "ClusterOnHost";

  Unpacking unpacking;
  Clusters clusters;
  Room clusterRoom;

  void onHost(const KernelContext& context) const;
};

/// The clusters of each unit, as FindClusters leaves them for GatherClusters.
struct UnitClusters {
  /// Set in the entry of a module with a cluster that fails the charge cut. The bits below count the others.
  static constexpr std::uint32_t kHasFailed = 1U << 31;

  Span<const Unit> units;
  /// Those of a unit start at the index of its first word, ordered by first digi. One that fails has no module.
  Span<Cluster> clusters;
  Span<std::uint32_t> perUnit;
  /// Starts as zeros.
  Span<std::uint32_t> perModule;
};

struct FindClustersAlone;

/// The GPU's traversal: one block unpacks, calibrates and clusters one unit, in shared memory.
struct FindClusters {
  static constexpr const char* kName = "FindClusters";
  static constexpr unsigned kThreads = 160;
  static constexpr unsigned kBlocksPerMultiprocessor = 8;
  static constexpr bool kGivesWay = true;
  /// A larger unit works in `scratch`, and needs kScratchPerWord elements there for each word.
  static constexpr std::uint32_t kSharedWords = 1344;
  static constexpr std::uint32_t kScratchPerWord = 8;
  using Alone = FindClustersAlone;

  Unpacking unpacking;
  UnitClusters found;
  Span<std::uint32_t> scratch;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// An event waits for its largest unit, so this has more threads for each, and takes larger ones in shared memory.
struct FindClustersAlone : FindClusters {
  static constexpr unsigned kThreads = 768;
  static constexpr unsigned kBlocksPerMultiprocessor = 0;
  static constexpr std::uint32_t kSharedWords = 2040;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// Puts the clusters in order of module. One warp moves those of one unit.
struct GatherClusters {
  static constexpr const char* kName = "GatherClusters";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kUnitsPerBlock = 8;

  UnitClusters found;
  std::uint32_t words;
  Clusters clusters;
  Room clusterRoom;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
