#pragma once

#include <array>
#include <filesystem>

#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Gains.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::generator {

inline constexpr unsigned kModulesPerLadder = 8;
inline constexpr unsigned kDisksPerSide = (pixel::kLayers - pixel::kBarrelLayers) / 2;
/// The highest gain or pedestal code that stands for a value.
inline constexpr std::uint32_t kGainSteps = 253;

/// A whole detector, as the five conditions files of a data directory describe it.
struct Conditions {
  static constexpr std::array kFileNames{pixel::Geometry::kFileName, pixel::CablingMap::kFileName,
                                         pixel::FedList::kFileName, pixel::Gains::kFileName,
                                         pixel::BeamSpot::kFileName};

  static Conditions read(const std::filesystem::path& directory);

  /// Writes the five files, with the fields that only other programs read. All barrel modules must be equally thick,
  /// all forward modules too, and all must have the same pitches.
  void write(const std::filesystem::path& directory) const;

  /// The layer of a module, from 0.
  unsigned layerOf(unsigned module) const;

  pixel::Geometry geometry;
  pixel::CablingMap cabling;
  pixel::FedList feds;
  pixel::Gains gains;
  pixel::BeamSpot beamSpot{};
};

}  // namespace hitstream::generator
