#pragma once

#include "hitstream/generator/Functions.h"
#include "hitstream/phase1/Geometry.h"

namespace hitstream::generator {

/// A position in cm, a momentum in GeV, or a direction.
struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;
};

inline Vector widen(pixel::Vector3 v) { return {v.x, v.y, v.z}; }
inline pixel::Vector3 narrow(Vector v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator*(double factor, Vector v) { return {factor * v.x, factor * v.y, factor * v.z}; }
inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double length(Vector v) { return math::sqrt(dot(v, v)); }
inline double transverse(Vector v) { return math::sqrt(v.x * v.x + v.y * v.y); }
inline Vector unit(Vector v) { return (1 / length(v)) * v; }

/// Turns `v` anticlockwise about the z axis.
inline Vector turn(Vector v, math::SineCosine angle) {
  return {v.x * angle.cos - v.y * angle.sin, v.x * angle.sin + v.y * angle.cos, v.z};
}

/// The angle from `a` to `b` in the x-y plane, anticlockwise, from -pi to pi.
inline double angleBetween(Vector a, Vector b) { return math::atan2(a.x * b.y - a.y * b.x, a.x * b.x + a.y * b.y); }

}  // namespace hitstream::generator
