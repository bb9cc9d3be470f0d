#pragma once

// What the stages of the simulation hand to each other. Positions are in the detector's frame.

#include <cstdint>
#include <optional>
#include <vector>

#include "hitstream/generator/Vector.h"

namespace hitstream::generator {

struct Species {
  /// The Particle Data Group's code of the positive or neutral one.
  int code;
  double mass;  ///< GeV

  bool operator==(const Species&) const = default;
};

inline constexpr Species kPhoton{22, 0};
inline constexpr Species kElectron{-11, 0.000511};
inline constexpr Species kMuon{-13, 0.10566};
inline constexpr Species kPion{211, 0.13957};
inline constexpr Species kKaon{321, 0.49368};
inline constexpr Species kProton{2212, 0.93827};
inline constexpr Species kShortKaon{310, 0.49761};
inline constexpr Species kLambda{3122, 1.11568};

inline double energyOf(Species species, double momentum) {
  return math::sqrt(momentum * momentum + species.mass * species.mass);
}

/// A particle at one point of its path.
struct Particle {
  Species species{};
  int charge = 0;
  Vector position;
  Vector momentum;
  /// The collision that it descends from.
  unsigned vertex = 0;
  /// Whether it comes straight from that collision.
  bool primary = false;
  /// The module that it is in.
  std::optional<unsigned> module;
};

/// The passage of a charged particle through the middle plane of a sensor, in the module's frame.
struct Crossing {
  unsigned particle;
  unsigned module;
  double x;
  double y;
  Vector direction;
  double beta;
};

/// A rectangle of pixels, ends included.
struct PixelRange {
  unsigned firstRow;
  unsigned lastRow;
  unsigned firstColumn;
  unsigned lastColumn;
};

/// A crossing that gave charge to at least one pixel that was read out.
struct SeenCrossing {
  Crossing crossing;
  PixelRange pixels;
};

/// A pixel that is read out.
struct Pixel {
  std::uint16_t module;
  std::uint16_t row;
  std::uint16_t column;
  std::uint8_t adc;

  auto operator<=>(const Pixel&) const = default;
};

/// A measured point in a layer of a Detector.
struct LayerHit {
  unsigned layer;
  /// Its number in that layer.
  unsigned sensor;
  Vector position;
  /// Where the particle crossed.
  Vector crossing;
  /// None for noise.
  std::optional<unsigned> particle;
};

/// The index of the hard scatter among an event's vertices.
inline constexpr unsigned kSignalVertex = 0;

struct Event {
  std::vector<Vector> vertices;
  /// As they are born.
  std::vector<Particle> particles;
  /// By module.
  std::vector<SeenCrossing> crossings;
  /// By module.
  std::vector<Pixel> pixels;
  /// In place of crossings and pixels, by layer and sensor.
  std::vector<LayerHit> hits;
};

}  // namespace hitstream::generator
