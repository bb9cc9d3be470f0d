#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "hitstream/tracker/Detector.h"

namespace hitstream::survey {

/// A hit of one of the first events, in cm.
struct SampledHit {
  std::uint32_t event;
  std::uint32_t layer;
  float r;
  float phi;
  float z;
};

/// What tables of hits show of their detector.
struct Survey {
  /// The columns that tell a hit's layer.
  enum class Naming : std::uint8_t { VolumeAndId, Layer, Module };

  Naming naming = Naming::VolumeAndId;
  /// With their shapes, extents and names, and nothing else.
  std::vector<pixel::Layer> layers;
  std::uint64_t hits = 0;
  std::vector<SampledHit> sample;
};

/// `unit` is that of the files' lengths, by name and in cm. No `volumes` means all. Throws InputError.
Survey surveyHits(const std::vector<std::filesystem::path>& files, std::string_view unitName, double unit,
                  const std::vector<std::uint32_t>& volumes);

}  // namespace hitstream::survey
