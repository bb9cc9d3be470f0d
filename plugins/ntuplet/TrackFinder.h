#pragma once

#include <optional>

#include "Fit.h"
#include "hitstream/framework/Module.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {

/// From hits to fitted and cleaned tracks. Its parameters are declared in Settings.cpp.
class TrackFinder : public Module {
 public:
  void begin() override { topology_.emplace(LayerPairs(settings_.pairs)); }
  void produce(Step& step) const;

 private:
  struct Settings {
    std::uint32_t minHits;
    PairSelection pairs;
    DoubletCuts doublets;
    ConnectionCuts connections;
    bool earlyFishbone;
    bool lateFishbone;
    float fishboneCos2;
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

  static void launchSearch(Step& step, const Search& search);
  void launchFit(Step& step, const Fitting& fitting) const;

  /// Keeps the sum of all paths within 32 bits.
  static constexpr std::uint32_t kCeiling = 1U << 25;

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
};

}  // namespace hitstream::pixel
