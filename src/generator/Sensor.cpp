#include "hitstream/generator/Sensor.h"

#include <array>

namespace hitstream::generator {
namespace {

// Lengths are in cm and charges in electrons.
constexpr double kSegmentLength = 0.006;
constexpr double kMostSegments = 400;
/// A track that grazes the sensor scatters out of it; it is treated as if its cosine to the normal were this.
constexpr double kLowestCosine = 0.03;

// A segment gets a steady charge, and one hard collision from a 1/E^2 spectrum. Their sum follows Landau's law.
constexpr double kSteadyChargePerLength = 66e4;
constexpr double kLandauWidthPerLength = 4.9e4;
constexpr double kHardestCollision = 5e4;
/// The ionisation rises as 1/beta^2, up to this factor.
constexpr double kMostIonisation = 8;

/// The full width of the box over which diffusion spreads a point of charge.
constexpr double kDiffusionWidth = 0.0016;

/// The pixel under each pitch of an axis.
template <class Axis>
std::array<std::uint16_t, std::size_t{2} * Axis::kCentre> tabulatePixels() noexcept {
  std::array<std::uint16_t, std::size_t{2} * Axis::kCentre> pixels{};
  for (std::uint16_t pixel = 0; pixel <= Axis::kLast; ++pixel) {
    for (int pitch = Axis::edge(pixel); pitch < Axis::edge(pixel + 1U); ++pitch) pixels[pitch] = pixel;
  }
  return pixels;
}

template <class Axis>
const auto kPixelAtPitch = tabulatePixels<Axis>();

struct Share {
  std::uint16_t pixel = 0;
  double fraction = 0;
};

/// Where the charge of a track's segments lands along one axis of the module.
template <class Axis>
class Footprint {
 public:
  /// The track is at `middle` in the middle plane, and moves by `travel` on its way through the sensor towards +z.
  Footprint(const pixel::AxisResponse& response, double middle, double travel, int segments)
      : step_((travel - response.lorentzWidth) / (double{response.pitch} * segments)) {
    const double diffusion = kDiffusionWidth / response.pitch;
    width_ = math::min(1.0, math::sqrt(step_ * step_ + diffusion * diffusion));
    first_ =
        (middle - response.lorentzShift) / response.pitch + Axis::kCentre - 0.5 * (step_ * (segments - 1) + width_);
  }

  /// What falls off the sensor is lost.
  std::array<Share, 2> shares(int segment) const {
    const double low = first_ + step_ * segment;
    if (low <= -1 || low >= kPitches) return {};
    const int upper = static_cast<int>(low + 1);
    const double overlap = math::max(0.0, low + width_ - upper) / width_;
    return {share(upper - 1, 1 - overlap), share(upper, overlap)};
  }

 private:
  static constexpr int kPitches = 2 * Axis::kCentre;

  static Share share(int pitch, double fraction) {
    return pitch >= 0 && pitch < kPitches ? Share{kPixelAtPitch<Axis>[pitch], fraction} : Share{};
  }

  // In pitches. A segment's charge lies evenly between first_ + step_ * segment and width_ further on.
  double step_;
  double width_;
  double first_;
};

}  // namespace

void collectCharge(const pixel::ModuleGeometry& module, const Crossing& crossing, std::vector<Deposit>& deposits,
                   Random& random) {
  const double path = module.thickness / math::max(kLowestCosine, math::abs(crossing.direction.z));
  const Vector travel = (crossing.direction.z < 0 ? -path : path) * crossing.direction;
  const int segments = 1 + static_cast<int>(math::min(kMostSegments, path / kSegmentLength));
  const Footprint<pixel::RowAxis> rows(module.x, crossing.x, travel.x, segments);
  const Footprint<pixel::ColumnAxis> columns(module.y, crossing.y, travel.y, segments);

  const double ionisingLength = math::min(kMostIonisation, 1 / (crossing.beta * crossing.beta)) * path / segments;
  for (int segment = 0; segment < segments; ++segment) {
    const double hard = math::min(kHardestCollision, kLandauWidthPerLength * ionisingLength / random.uniform());
    const double charge = kSteadyChargePerLength * ionisingLength + hard;
    const auto columnShares = columns.shares(segment);
    for (const Share& row : rows.shares(segment)) {
      for (const Share& column : columnShares) {
        const double part = charge * row.fraction * column.fraction;
        if (part > 0) deposits.push_back({row.pixel, column.pixel, static_cast<float>(part)});
      }
    }
  }
}

}  // namespace hitstream::generator
