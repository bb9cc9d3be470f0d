#pragma once

#include <optional>

#include "CombinationGuess.h"
#include "clean/Cleaning.h"
#include "fit/Fit.h"
#include "graph/Paths.h"
#include "hitstream/framework/Module.h"
#include "hitstream/kernel/GridScale.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"
#include "search/Search.h"

namespace hitstream::pixel {

struct Graph;

/// From hits to fitted and cleaned tracks. Its parameters are declared in Settings.cpp.
class TrackFinder : public Module {
 public:
  void begin() override;
  void produce(Step& step) const;

 private:
  struct Settings {
    std::uint32_t minHits;
    PairSelection pairs;
    DoubletCuts doublets;
    ConnectionCuts connections;
    FishboneSettings fishbone;
    bool gapTest;
    FitMethod fitMethod;
    unsigned mostFitHits;
    float field;
    QualityCuts quality;
  };

  Settings declareSettings();
  DoubletCuts declareDoubletCuts();
  ConnectionCuts declareConnectionCuts();
  QualityCuts declareQualityCuts();

  /// What the stages of one event take, on either backend.
  struct Stages {
    Search search;
    Room perHit;
    Span<SearchCounts> counts;
    Paths paths;
    Fitting fitting;
    Cleaning cleaning;
  };

  void launchOnHost(Step& step, const Stages& stages) const;
  // `scale` is the factor on the grids.
  static Graph launchSearch(Step& step, const Stages& stages, std::uint32_t scale);
  void launchPaths(Step& step, const Stages& stages, const Graph& graph, std::uint32_t scale) const;
  void launchFit(Step& step, const Fitting& fitting, std::uint32_t scale) const;
  static void launchCleaning(Step& step, const Cleaning& cleaning, std::uint32_t scale);

  /// Keeps the sum of all paths within 32 bits.
  static constexpr std::uint32_t kCeiling = 1U << 25;
  static_assert(kCeiling < TrackStatus::kNotFitted && kCeiling <= 1U << Cleaning::kTrackBits);
  /// The guess at pile-up 50, which the kernels' own numbers of blocks suit.
  static constexpr std::uint64_t kUsualCombinations = 10'000;

  Reads<Hits> hits_ = input("hits");
  Needs<Geometry> geometry_ = condition();
  Needs<BeamSpot> beamSpot_ = condition();
  Writes<Tracks> tracks_ = output("tracks");
  Writes<Span<SearchCounts>> counts_ = output("tracks");
  Settings settings_ = declareSettings();
  Capacity connections_ = capacity("connections between doublets", "maxConnections", 4'000'000, kCeiling);
  Capacity ntuplets_ = capacity("ntuplets", "maxNtuplets", 4'000'000, kCeiling);
  // These two bound the time of an event rather than its memory.
  Capacity doubletsPerHit_ = capacity("connected doublets on one side of a hit", "maxDoubletsPerHit", 1000, kCeiling);
  Capacity combinations_ =
      capacity("million combinations of three hits to try", "maxMillionCombinations", 100'000, kCeiling);
  std::optional<ESProduct<LayerPairs>> topology_;
  CombinationGuess guess_;
  GridScale scale_{kUsualCombinations};
};

}  // namespace hitstream::pixel
