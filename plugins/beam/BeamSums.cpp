#include "BeamSums.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

namespace hitstream::pixel {
namespace {

constexpr double kFixedPointUnit = 0x1p-40;
constexpr std::size_t kFewestTracks = 5;
/// Tracks beyond these limits are no help, and would overflow the sums.
constexpr double kFarthest = 1000;
constexpr double kLeastVariance = 1e-8;

/// x and y at z = 0, and their slopes.
constexpr std::size_t kUnknowns = 4;
using Line = std::array<double, kUnknowns>;
/// What is known of a line beforehand. It matters only where the tracks say nothing, as when all have one z.
constexpr Line kPriorErrors{1, 1, 0.002, 0.002};

double square(double x) { return x * x; }
double dot(const Line& a, const Line& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.); }

struct Row {
  Line derivatives;
  double tip;
  double variance;
  float zip;
  float zipVariance;
  float cotTheta;

  /// Where it passes that line, rather than the one that was told.
  float zOn(const Line& line) const {
    const double ahead = dot({-derivatives[1], derivatives[0], -derivatives[3], derivatives[2]}, line);
    return static_cast<float>(zip + cotTheta * ahead);
  }

  double missOf(const Line& line) const { return square(tip - dot(derivatives, line)); }
};

struct NormalEquations {
  std::array<Line, kUnknowns> matrix{};
  Line right{};
  double squares = 0;

  void add(const Row& row, double weight) {
    for (std::size_t i = 0; i < kUnknowns; ++i) {
      const double weighted = weight * row.derivatives[i];
      for (std::size_t j = 0; j < kUnknowns; ++j) matrix[i][j] += weighted * row.derivatives[j];
      right[i] += weighted * row.tip;
    }
    squares += weight * square(row.tip);
  }

  /// The inverse of the matrix, with the prior, times `vector`. Being positive definite, it needs no pivots.
  Line solve(Line vector) const {
    std::array<Line, kUnknowns> rows = matrix;
    for (std::size_t i = 0; i < kUnknowns; ++i) rows[i][i] += 1 / square(kPriorErrors[i]);
    for (std::size_t i = 0; i < kUnknowns; ++i) {
      for (std::size_t other = 0; other < kUnknowns; ++other) {
        const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
        for (std::size_t j = 0; j < kUnknowns; ++j) rows[other][j] -= factor * rows[i][j];
        vector[other] -= factor * vector[i];
      }
    }
    for (std::size_t i = 0; i < kUnknowns; ++i) vector[i] /= rows[i][i];
    return vector;
  }
};

/// BeamSums in floating point.
struct Sums {
  NormalEquations equations{};
  double tracks = 0;
  double z = 0;
  double zSquares = 0;
  double zVariances = 0;
  /// Ordered pairs of tracks that seem to share a collision, each with itself included.
  double pairs = 0;
  /// The fields of the beam spot, once for each track.
  std::array<double, sizeof(BeamSpot) / sizeof(float)> told{};
};

using Fields = std::array<float, std::tuple_size_v<decltype(Sums::told)>>;

/// Finds the line that most tracks agree on, wherever it is, by weights that grow ever narrower.
Line robustLine(std::span<const Row> rows) {
  constexpr std::array kBlurs{0.3, 0.06, 0.015, 0.004, 0.};
  constexpr double kCore = 4;
  Line line{};
  for (const double blur : kBlurs) {
    NormalEquations equations;
    for (const Row& row : rows) {
      const double variance = row.variance + square(blur);
      equations.add(row, variance / square(variance + row.missOf(line) / kCore));
    }
    line = equations.solve(equations.right);
  }
  return line;
}

double pairsOf(std::span<const Row> rows) {
  constexpr float kSameCollision = 0.2F;
  std::vector<float> zips(rows.size());
  std::ranges::transform(rows, zips.begin(), &Row::zip);
  std::ranges::sort(zips);
  std::size_t pairs = 0;
  for (std::size_t i = 0, first = 0; i < zips.size(); ++i) {
    while (zips[i] - zips[first] > kSameCollision) ++first;
    pairs += 1 + 2 * (i - first);
  }
  return static_cast<double>(pairs);
}

FittedBeam fitOf(const Sums& all) {
  Fields fields{};
  std::ranges::transform(all.told, fields.begin(), [&](double sum) { return static_cast<float>(sum / all.tracks); });
  const auto told = std::bit_cast<BeamSpot>(fields);

  // The tracks of a collision share its place, so that collisions are what counts.
  const double collisions = square(all.tracks) / all.pairs;
  const double z = all.z / all.tracks;
  const double spread2 = std::max(0., all.zSquares / all.tracks - square(z));
  const double length = std::sqrt(std::max(0., spread2 - all.zVariances / all.tracks));
  // A few collisions may lie closer together than the beam is long.
  const double likelyLength = std::sqrt(spread2 + square(told.sigmaZ) / collisions);

  const NormalEquations& equations = all.equations;
  const Line line = equations.solve(equations.right);
  const double scale2 = std::max(1., (equations.squares - dot(line, equations.right)) / all.tracks);
  const auto estimate = [&](const Line& combination, double scatter) {
    return Estimate{dot(combination, line),
                    std::sqrt(scale2 * dot(combination, equations.solve(combination)) + square(scatter) / collisions)};
  };
  const double lever = std::max(std::sqrt(spread2), std::sqrt(kLeastVariance));
  return FittedBeam{told,
                    estimate({1, 0, z, 0}, told.widthX),
                    estimate({0, 1, 0, z}, told.widthY),
                    {z, likelyLength / std::sqrt(collisions)},
                    estimate({0, 0, 1, 0}, told.widthX / lever),
                    estimate({0, 0, 0, 1}, told.widthY / lever),
                    {length, likelyLength / std::sqrt(2 * collisions)},
                    static_cast<std::uint64_t>(all.tracks),
                    collisions};
}

/// By the tracks of one event.
bool isAstray(const FittedBeam& beam) {
  constexpr double kHarmless = 0.01;
  return beam.collisions >= FittedBeam::kFewestCollisions && (beam.x.exceeds(kHarmless) || beam.y.exceeds(kHarmless));
}

}  // namespace

void BeamSums::add(std::span<const BeamTrack> sample, const BeamSpot& told) {
  constexpr double kLargestPull = 3.5;
  const double width2 = std::max(kLeastVariance, (square(told.widthX) + square(told.widthY)) / 2);
  std::vector<Row> rows;
  rows.reserve(sample.size());
  for (const auto& [phi, tip, zip, cotTheta, tipVariance, zipVariance] : sample) {
    const double size = std::abs(phi) + std::abs(tip) + std::abs(zip) + std::abs(cotTheta) + tipVariance +
                        std::abs(zipVariance) + width2;
    const bool usable = size < kFarthest && tipVariance >= 0;
    if (!usable) continue;
    const double sine = std::sin(phi);
    const double cosine = std::cos(phi);
    rows.push_back({{sine, -cosine, sine * zip, -cosine * zip}, tip, tipVariance + width2, zip, zipVariance, cotTheta});
  }
  if (rows.size() < kFewestTracks) return;
  const Line line = robustLine(rows);
  const std::size_t strays =
      std::erase_if(rows, [&](const Row& row) { return row.missOf(line) > square(kLargestPull) * row.variance; });
  dissent_ += rows.size() < strays ? 1 : -1;
  if (rows.size() < std::max(kFewestTracks, strays)) return;

  for (Row& row : rows) row.zip = row.zOn(line);
  Sums event{.tracks = static_cast<double>(rows.size()), .pairs = pairsOf(rows)};
  for (const Row& row : rows) {
    event.equations.add(row, 1 / row.variance);
    event.z += row.zip;
    event.zSquares += square(row.zip);
    event.zVariances += row.zipVariance;
  }
  // Where the standard job has left a field unchecked, it must not spoil the others.
  std::ranges::transform(std::bit_cast<Fields>(told), event.told.begin(), [&](float field) {
    return std::abs(field) < kFarthest * kFarthest ? event.tracks * field : 0;
  });
  ++events_;
  astray_ += isAstray(fitOf(event)) ? 1 : 0;
  std::ranges::transform(
      sums_, std::bit_cast<std::array<double, kSums>>(event), sums_.begin(),
      [](FixedPoint sum, double value) { return sum + static_cast<FixedPoint>(value / kFixedPointUnit); });
}

void BeamSums::operator+=(const BeamSums& other) {
  std::ranges::transform(sums_, other.sums_, sums_.begin(), std::plus{});
  dissent_ += other.dissent_;
  events_ += other.events_;
  astray_ += other.astray_;
}

std::optional<FittedBeam> BeamSums::fit() const {
  std::array<double, kSums> values{};
  std::ranges::transform(sums_, values.begin(),
                         [](FixedPoint sum) { return static_cast<double>(sum) * kFixedPointUnit; });
  const auto all = std::bit_cast<Sums>(values);
  return all.tracks != 0 ? std::optional(fitOf(all)) : std::nullopt;
}

BeamSpot FittedBeam::spot() const {
  const auto plus = [](float base, Estimate change) { return static_cast<float>(base + change.value); };
  const Vector3 centre = told.centreAt(static_cast<float>(z.value));
  return {{plus(centre.x, x), plus(centre.y, y), plus(centre.z, z)},
          static_cast<float>(length.value),
          told.widthX,
          told.widthY,
          plus(told.slopeX, slopeX),
          plus(told.slopeY, slopeY)};
}

}  // namespace hitstream::pixel
