#include "hitstream/generator/Helix.h"

namespace hitstream::generator {

Perigee perigeeOf(const Particle& particle, Vector beam) {
  const Helix helix = Helix::of(particle);
  const Vector axis = helix.position - helix.spoke();
  const Helix closest = helix.after(angleBetween(helix.spoke(), beam - axis) / helix.turnRate);
  const Vector offset = closest.position - beam;
  const double pt = transverse(particle.momentum);
  return {pt, math::asinh(particle.momentum.z / pt), math::atan2(closest.direction.y, closest.direction.x),
          cross(offset, closest.direction).z / transverse(closest.direction), offset.z};
}

}  // namespace hitstream::generator
