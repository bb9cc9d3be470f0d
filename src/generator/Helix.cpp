#include "hitstream/generator/Helix.h"

namespace hitstream::generator {
namespace {

double pathToClosest(const Helix& helix, Vector beam) {
  if (helix.turnRate == 0) {
    const Vector flat{helix.direction.x, helix.direction.y, 0};
    return dot(beam - helix.position, flat) / dot(flat, flat);
  }
  const Vector axis = helix.position - helix.spoke();
  return angleBetween(helix.spoke(), beam - axis) / helix.turnRate;
}

}  // namespace

Perigee perigeeOf(const Particle& particle, Vector beam, double field) {
  const Helix helix = Helix::of(particle, field);
  const Helix closest = helix.after(pathToClosest(helix, beam));
  const Vector offset = closest.position - beam;
  const double pt = transverse(particle.momentum);
  return {pt, math::asinh(particle.momentum.z / pt), math::atan2(closest.direction.y, closest.direction.x),
          cross(offset, closest.direction).z / transverse(closest.direction), offset.z};
}

}  // namespace hitstream::generator
