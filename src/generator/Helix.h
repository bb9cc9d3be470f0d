#pragma once

#include "hitstream/generator/Event.h"
#include "hitstream/phase1/Nominal.h"

namespace hitstream::generator {

/// The path of a particle in the field, from one point on. A neutral particle's is straight.
struct Helix {
  /// A move along the helix, prepared so that it can be repeated cheaply.
  struct Stride {
    double path;
    double chordFraction;  ///< of the transverse arc
    math::SineCosine halfTurn;
  };

  /// `field` is along +z, in GeV of pT for each cm of radius.
  static Helix of(const Particle& particle, double field = pixel::kNominalField) {
    const double momentum = length(particle.momentum);
    return {particle.position, (1 / momentum) * particle.momentum, -particle.charge * field / momentum};
  }

  Stride stride(double path) const {
    const double half = 0.5 * turnRate * path;
    const math::SineCosine halfTurn = math::sinCos(half);
    return {path, half == 0 ? 1 : halfTurn.sin / half, halfTurn};
  }

  Helix after(const Stride& move) const {
    const Vector middle = turn(direction, move.halfTurn);
    const Vector chord{move.chordFraction * middle.x, move.chordFraction * middle.y, middle.z};
    return {position + move.path * chord, turn(middle, move.halfTurn), turnRate};
  }

  Helix after(double path) const { return after(stride(path)); }

  /// From the axis of the helix to the current point. Only for a path that turns.
  Vector spoke() const { return (1 / turnRate) * Vector{direction.y, -direction.x, 0}; }

  Vector position;
  Vector direction;
  /// Anticlockwise, in radians per cm of path.
  double turnRate;
};

/// The parameters that the track fit estimates. The closest approach to the beam is at
/// (tip sin(phi), -tip cos(phi), zip), and phi is the direction there.
struct Perigee {
  double pt;
  double eta;
  double phi;
  double tip;
  double zip;
};

/// Of a charged particle, relative to `beam`.
Perigee perigeeOf(const Particle& particle, Vector beam, double field = pixel::kNominalField);

}  // namespace hitstream::generator
