#include "hitstream/generator/EventGenerator.h"

#include <cmath>
#include <utility>

#include "hitstream/base/Error.h"
#include "hitstream/generator/Collisions.h"
#include "hitstream/generator/Digitiser.h"
#include "hitstream/generator/Transport.h"

namespace hitstream::generator {
namespace {

Navigator navigatorOf(const pixel::Geometry& geometry) try { return Navigator(geometry); } catch (...) {
  rethrowWithContext(pixel::Geometry::kFileName);
}

/// The reconstruction uses only the position, so the reader does not check the rest.
void checkSize(const pixel::BeamSpot& spot) {
  constexpr float kLargestSize = 100;  // cm
  for (const float size : {spot.widthX, spot.widthY, spot.sigmaZ}) {
    if (std::isnan(size) || size < 0 || size > kLargestSize) {
      throw InputError("{}: a width or length of the beam spot is {} cm, not from 0 to {}", pixel::BeamSpot::kFileName,
                       size, kLargestSize);
    }
  }
}

}  // namespace

EventGenerator::EventGenerator(Conditions conditions, double field, const BeamError& beamError)
    : conditions_(std::move(conditions)),
      field_(field),
      beamError_(beamError),
      navigator_(navigatorOf(conditions_.geometry)),
      packer_(conditions_.cabling, conditions_.feds) {
  checkSize(conditions_.beamSpot);
}

Event EventGenerator::simulate(std::uint64_t seed, std::uint64_t number, double pileup,
                               const std::optional<Gun>& gun) const {
  Random random(seed, number);
  Event event = collide(conditions_.beamSpot, pileup, random, gun, beamError_);
  digitise(conditions_, packer_, transport(navigator_, field_, event.particles, random), event, random);
  return event;
}

}  // namespace hitstream::generator
