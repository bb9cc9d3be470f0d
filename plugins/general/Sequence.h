#pragma once

#include <algorithm>

#include "FitTracks.h"
#include "FollowSeeds.h"
#include "OrderSeeds.h"
#include "SortIntoGrid.h"
#include "hitstream/device/detail/Recorder.h"

namespace hitstream::pixel::general {

/// Of claims, in each pass.
inline constexpr unsigned kRounds = 2;

struct Found {
  Tracks tracks;
  TrackHits trackHits;
  Span<Shortcuts> shortcuts;
};

struct Search {
  Plan::View plan;
  std::span<const Pass> passes;
  Wanted wanted;
  Hits hits;
  DeadRegions dead;
  /// For the candidates of one pass.
  Room room;
  /// The factor on the number of blocks.
  std::uint32_t scale;
};

/// Launches the whole search for one event.
template <class Launcher>
Found findTracks(Launcher& step, const Search& search) {
  using atomic::Key64;
  const std::uint32_t most = search.hits.capacity();
  const std::uint32_t layers = search.plan.surfaces.size();
  // SIMD scans read past the last hit.
  constexpr std::uint32_t kPadding = 16;
  const Grid grid{search.plan,
                  search.hits.positions.counter(),
                  step.template allocate<Sheet>(layers),
                  step.template allocate<std::uint32_t>(SortIntoGrid::cellsFor(most, layers)),
                  step.template allocate<Spot>(most + kPadding),
                  step.template allocate<Traits>(most),
                  step.template allocate<std::uint32_t>(most),
                  step.template allocate<std::uint32_t>(layers * kZones),
                  {step.template allocate<std::uint32_t>(Origins::kCounters)},
                  step.template zeroed<Shortcuts>(1)};
  const auto bestSeeds = step.template allocate<Key64>(most * kMostSeeds);
  const auto seedStore = step.template allocate<std::uint32_t>(most * kMostSeeds);
  const auto orderedStore = step.template allocate<std::uint32_t>(most * kMostSeeds);
  const auto claims = step.template allocate<Key64>(most);
  const auto trackOfNumber = step.template allocate<std::uint32_t>(most);
  const auto store = step.template allocate<Candidate>(search.room.size);
  const Accepted accepted{step.template list<Range>(most / 3), step.template list<std::uint32_t>(most)};
  step.launch({layers}, SortIntoGrid{search.hits, grid, bestSeeds, claims, trackOfNumber});

  std::uint32_t round = 0;
  for (const Pass& pass : search.passes) {
    std::uint32_t* const counters = step.template zeroed<std::uint32_t>(2).data();
    const List<std::uint32_t> seeds{seedStore.data(), counters, seedStore.size()};
    const List<std::uint32_t> ordered{orderedStore.data(), counters, orderedStore.size()};
    const List<Candidate> candidates{store.data(), counters + 1, store.size()};
    step.launch({240 * search.scale}, FindSeeds{grid, pass, bestSeeds, seeds});
    step.launch({}, OrderSeeds{grid, seeds, orderedStore});
    step.launch({192 * search.scale},
                FollowSeeds{grid, search.dead, pass, round, bestSeeds, ordered, candidates, search.room, claims});
    for (unsigned i = 0; i < kRounds; ++i, ++round) {
      using Phase = SettleClaims::Phase;
      for (const Phase phase : {Phase::ClaimAgain, Phase::Award}) {
        if (i == 0 && phase == Phase::ClaimAgain) continue;
        step.launch({8 * search.scale}, SettleClaims{phase, grid, pass, round, candidates, claims, accepted});
      }
    }
  }

  const auto ntuplets = step.template list<Ntuplet>(most / 3);
  const Tracks tracks{ntuplets,
                      step.template column<TrackStatus>(ntuplets),
                      step.template column<TrackFit>(accepted.tracks),
                      ntuplets.data(),
                      search.hits.id,
                      TrackHits::kMaxPerTrack};
  const TrackHits trackHits{step.template column<std::uint32_t>(ntuplets), step.template list<std::uint32_t>(most),
                            tracks.id, tracks.hitsId};
  step.launch({16 * search.scale}, FitTracks{grid, search.wanted, accepted, tracks.fits, trackOfNumber});
  step.launch({}, ListTracks{grid, accepted, trackOfNumber, tracks, trackHits});
  return {tracks, trackHits, grid.shortcuts};
}

}  // namespace hitstream::pixel::general
