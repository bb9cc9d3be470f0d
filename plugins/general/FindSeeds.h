#pragma once

#include "Grid.h"
#include "hitstream/kernel/Kernel.h"
#include "model/Seed.h"

namespace hitstream::pixel::general {

/// The places of its hits.
struct Seed {
  std::uint32_t inner;
  std::uint32_t middle;
  std::uint32_t outer;
  /// Of the layers that it skips.
  float odds;
};

/// Orders the seeds of one middle hit. 0 is no seed.
struct SeedKey {
  static HS_INLINE atomic::Key64 of(float score, std::uint32_t outerNumber, std::uint32_t innerPlace) {
    // A roughLog() is within +-70. Two seeds with one outer hit have their inner ones on different layers, whose places
    // are in a fixed order.
    const auto rank = static_cast<atomic::Key64>(math::truncate((score + 128) * 32768));
    return (rank << kHitBits | outerNumber) << kHitBits | innerPlace;
  }
  static HS_INLINE std::uint32_t outerNumber(atomic::Key64 key) { return key >> kHitBits & kMaxHits; }
  static HS_INLINE std::uint32_t innerPlace(atomic::Key64 key) { return key & kMaxHits; }
};

/// Each unused hit tries all its pairs, and keeps its best seeds.
struct FindSeeds {
  static constexpr const char* kName = "FindSeeds";
  /// One warp, since their work differs much and a block holds its registers until the last ends.
  static constexpr unsigned kThreads = 32;

  Grid grid;
  Pass pass;
  /// kMostSeeds for each place, the best first. They start as zeros.
  Span<atomic::Key64> bestSeeds;
  /// The places in bestSeeds that hold one, in no order.
  List<std::uint32_t> seeds;

  HS_INLINE Range linksOf(std::uint32_t zone) const {
    return {grid.plan.linkStart[pass.firstZone + zone], grid.plan.linkStart[pass.firstZone + zone + 1]};
  }

  struct Choice {
    float misfit = kNoMatch;
    std::uint32_t place = 0;
  };

  HS_INLINE void consider(Choice& best, float misfit, std::uint32_t place) const {
    bool better = misfit < best.misfit;
    if (misfit == best.misfit && misfit < kNoMatch)
      better = grid.traits[place].number() < grid.traits[best.place].number();
    best.place = better ? place : best.place;
    best.misfit = math::min(best.misfit, misfit);
  }

  /// Whatever the order of the offers, the best ones remain.
  HS_INLINE void offer(const Seed& seed, float oddsOfHits) const {
    const float odds = seed.odds * oddsOfHits;
    if (!(odds >= pass.seedOdds)) return;
    atomic::Key64 key = SeedKey::of(roughLog(odds), grid.traits[seed.outer].number(), seed.inner);
    for (std::uint32_t rank = 0; rank < pass.seeds && key != 0; ++rank) {
      const std::uint32_t place = seed.middle * kMostSeeds + rank;
      key = math::min(key, atomic::max(bestSeeds[place], key));
      if (key == 0) seeds[atomic::add(*seeds.counter(), 1U)] = place;
    }
    if (key != 0) atomic::add(grid.shortcuts[0].droppedSeeds, 1U);
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel::general
