#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {

/// GeV of transverse momentum for each cm of radius and each tesla.
inline constexpr double kGeVPerTeslaCm = 0.00299792458;

/// A cylinder around the z axis, or a disc across it. Lengths are in cm, in the frame of the detector.
struct Layer {
  enum class Shape : std::uint8_t { Cylinder, Disc };

  Shape shape = Shape::Cylinder;
  /// The radius of a cylinder; the z of a disc.
  float position = 0;
  /// Its extent in the other of r and z.
  float low = 0;
  float high = 0;
  /// Its sensors lie within half of this from `position`.
  float thickness = 0;
  /// Of a hit that has no errors of its own: along the azimuth, and along z on a cylinder or r on a disc.
  float resolutionPhi = 0;
  float resolutionAlong = 0;
  /// In radiation lengths, at normal incidence, with the supports and services that belong to it.
  float material = 0;
  /// The chance that a particle which crosses it leaves a hit.
  float efficiency = 0.98F;
  /// The depth of a sensor over the length of a pixel, which turns a slope into HitShape::sizeY. 0 if not known.
  float depthInPixels = 0;
  /// How many pixels the cluster of a stiff track usually spans along the azimuth. 0 if not known.
  float widthInPixels = 0;

  /// What tables of hits call it: `volume_id` and `layer_id`; see also Detector::numberOf().
  std::int32_t volume = 0;
  std::int32_t id = 0;
  /// Its values of the column `module`, if the detector numbers its modules.
  std::uint32_t firstModule = 0;
  std::uint32_t modules = 0;

  bool isDisc() const { return shape == Shape::Disc; }
};

/// What the general tracker knows of a detector. docs/detectors.md describes its page.
struct Detector {
  static constexpr unsigned kMaxLayers = 128;
  static constexpr float kMaxTesla = 100;

  /// Throws InputError.
  static Detector read(const std::filesystem::path& path);
  /// Likewise, but touches no file; `name` starts every message.
  static Detector parse(std::string_view text, const std::string& name);
  /// The page of a shipped detector, or else the file itself. Throws InputError for an unknown name.
  static std::filesystem::path locate(const std::filesystem::path& nameOrFile);
  /// In cm, if `name` is mm, cm or m.
  static std::optional<double> unitOf(std::string_view name);

  struct FieldPoint {
    float z;  ///< cm
    float tesla;
  };

  /// The field along +z. It is linear between the points, and constant beyond them.
  float fieldAt(float z) const {
    if (z <= field.front().z) return field.front().tesla;
    for (std::size_t i = 1; i < field.size(); ++i) {
      const FieldPoint a = field[i - 1];
      const FieldPoint b = field[i];
      if (z < b.z) return a.tesla + (b.tesla - a.tesla) * ((z - a.z) / (b.z - a.z));
    }
    return field.back().tesla;
  }

  bool hasVolumes() const {
    return std::ranges::any_of(layers, [](const Layer& layer) { return layer.volume != 0; });
  }

  /// What the column `layer` of a table of hits calls layers[place].
  std::int32_t numberOf(std::size_t place) const {
    return hasVolumes() ? static_cast<std::int32_t>(place) : layers[place].id;
  }

  std::string name;
  /// The unit of its page and of its tables of hits, in cm.
  double unit = 1;
  /// In the order of Hits::layerStart.
  std::vector<Layer> layers;
  /// At least one, by rising z.
  std::vector<FieldPoint> field;
  BeamSpot beam{};
  /// The least pT that is looked for, in GeV, unless a job says otherwise.
  float minPt = 0.15F;
};

}  // namespace hitstream::pixel
