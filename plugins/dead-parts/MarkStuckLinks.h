#pragma once

#include <cstdint>

#include "hitstream/kernel/Kernel.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/tracker/DeadRegions.h"

namespace hitstream::pixel {

/// The cells of DeadRegions that one ROC touches. The sectors may run on through 0.
struct alignas(8) Patch {
  std::uint8_t layer;
  std::uint8_t firstSector;
  std::uint8_t sectors;
  std::uint8_t firstRing;
  std::uint8_t lastRing;

  HS_INLINE void mark(std::uint32_t* cells) const {
    for (unsigned i = 0; i < sectors; ++i) {
      for (unsigned ring = firstRing; ring <= lastRing; ++ring) {
        const unsigned word = DeadRegions::wordOf(layer, (firstSector + i) % DeadRegions::kSectors, ring);
#ifdef __CUDA_ARCH__
        atomicOr(&cells[word], 1U << ring % DeadRegions::kWordBits);
#else
        cells[word] |= 1U << ring % DeadRegions::kWordBits;
#endif
      }
    }
  }
};

/// Adds the links that send error 25 in an event to the cells that are always dead.
struct MarkStuckLinks {
  static constexpr const char* kName = "MarkStuckLinks";
  static constexpr unsigned kThreads = 256;

  Span<const std::uint32_t> always;
  /// By channelIndex(). That of an unconnected channel has no sectors.
  Span<const Patch> patches;
  List<WordError> errors;
  Span<std::uint32_t> cells;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  template <class Team>
  HS_DEVICE_INLINE void run(const Team& team) const {
    team.forEach(cells.size(), [&](std::uint32_t i) { cells[i] = always[i]; });
    team.forEach(math::min(errors.size(), errors.capacity()), [&](std::uint32_t i) {
      const WordError error = errors[i];
      const unsigned link = PayloadWord{error.word}.link();
      if (error.type != ErrorType::InvalidRoc || link - 1 >= kLinksPerFed) return;
      for (unsigned roc = 1; roc <= kRocsPerLink; ++roc) {
        const Patch patch = patches[channelIndex(error.fedId - kFirstFed, link, roc)];
        patch.mark(cells.data());
      }
    });
  }
};

}  // namespace hitstream::pixel
