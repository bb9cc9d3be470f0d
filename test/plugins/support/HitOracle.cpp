#include <algorithm>
#include <cmath>
#include <map>

#include "hitstream/phase1/RawFile.h"
#include "plugins/support/Oracles.h"

namespace hitstream::test {
namespace {
using namespace pixel;

constexpr unsigned bits(std::uint32_t word, unsigned high, unsigned low) {
  return word >> low & ((1U << (high - low + 1)) - 1);
}

class Unpacker {
 public:
  Unpacker(const Detector& detector, const Parameters& parameters, Outcome& outcome)
      : detector_(detector),
        outcome_(outcome),
        skipBadRocs_(parameters.get("skipBadRocs", true)),
        recordErrors_(parameters.get("recordErrors", true)),
        slopes_{parameters.get("layer1ElectronsPerUnit", 50.F), parameters.get("electronsPerUnit", 47.F)},
        offsets_{parameters.get("layer1Offset", -670.F), parameters.get("offset", -60.F)},
        lowestCharge_(parameters.get("lowestPixelCharge", 100)) {}

  void add(unsigned fedId, std::uint32_t word) {
    fedId_ = fedId;
    word_ = word;
    outcome_.digis.emplace_back();
    const unsigned link = bits(word, 31, 26);
    const unsigned roc = bits(word, 25, 21);
    if (word == 0) return;
    if (roc >= 25) return addErrorWord(link, roc);
    if (link < 1 || link > 48) return record(ErrorType::LinkOutOfRange);
    if (roc < 1 || roc > 8) return record(ErrorType::RocOutOfRange);
    const Channel& channel = channelOf(link, roc);
    if (!channel.connected()) return record(ErrorType::UnconnectedChannel);
    if (!channel.skipped && !(channel.masked && skipBadRocs_)) addPixel(channel);
  }

 private:
  const Channel& channelOf(unsigned link, unsigned roc) const {
    return detector_.cabling.channels[384 * (fedId_ - 1200) + 8 * (link - 1) + roc - 1];
  }

  void record(ErrorType type, std::uint32_t detectorId = WordError::kNoDetector) {
    if (!recordErrors_) return;
    outcome_.errors.push_back({static_cast<std::uint32_t>(outcome_.digis.size() - 1), word_, detectorId,
                               static_cast<std::uint16_t>(fedId_), type});
  }

  void addErrorWord(unsigned link, unsigned code) {
    if (code >= 26 && code <= 28) link = 0;
    const bool named = link >= 1 && link <= 48 && channelOf(link, 1).connected();
    record(static_cast<ErrorType>(code == 30 && bits(word_, 11, 8) == 1 ? 40 : code),
           named ? channelOf(link, 1).detectorId : WordError::kNoDetector);
  }

  void addPixel(const Channel& channel) {
    const bool barrel = bits(channel.detectorId, 27, 25) == 1;
    const bool layer1 = barrel && bits(channel.detectorId, 23, 20) == 1;
    const unsigned pixelId = bits(word_, 15, 8);
    const unsigned r = layer1 ? bits(word_, 14, 8) : 80 - pixelId / 2;
    const unsigned c = layer1 ? bits(word_, 20, 15) : 2 * bits(word_, 20, 16) + pixelId % 2;
    const bool valid = layer1 ? r < 80 && c < 52 : bits(word_, 20, 16) < 26 && pixelId >= 2 && pixelId < 162;
    if (!valid) return record(ErrorType::InvalidAddress, channel.detectorId);

    const unsigned k = channel.rocPosition;
    using Place = std::pair<unsigned, unsigned>;
    Place place = k < 8 ? Place{r, 52 * (8 - k) - 1 - c} : Place{159 - r, 52 * (k - 8) + c};
    if (layer1 || (barrel && bits(channel.detectorId, 11, 2) >= 5)) {
      place = k < 8 ? Place{159 - r, 52 * k + c} : Place{r, 52 * (16 - k) - 1 - c};
    }
    calibrate(channel.module, place.first, place.second);
  }

  void calibrate(unsigned module, unsigned row, unsigned column) {
    const GainScale& scale = detector_.gains.scale;
    const GainCodes codes = detector_.gains.at(module, row, column);
    if (codes.pedestal == scale.deadCode || codes.pedestal == scale.noisyCode) return;
    const float gain = codes.gain * scale.gainStep + scale.lowestGain;
    const float pedestal = codes.pedestal * scale.pedestalStep + scale.lowestPedestal;
    const float units = bits(word_, 7, 0) * gain - pedestal * gain;
    const std::size_t region = module < 96 ? 0 : 1;
    const int charge = std::max(lowestCharge_, static_cast<int>(units * slopes_[region] + offsets_[region]));
    outcome_.digis.back() = {static_cast<std::uint16_t>(module), static_cast<std::uint16_t>(row),
                             static_cast<std::uint16_t>(column), static_cast<std::uint16_t>(charge % 65536)};
  }

  const Detector& detector_;
  Outcome& outcome_;
  bool skipBadRocs_;
  bool recordErrors_;
  std::array<float, 2> slopes_;
  std::array<float, 2> offsets_;
  int lowestCharge_;
  unsigned fedId_ = 0;
  std::uint32_t word_ = 0;
};

void unpack(const Detector& detector, const RawBytes& raw, const Parameters& parameters, Outcome& outcome) {
  ByteReader reader("the test's event", std::as_bytes(std::span(raw)));
  std::map<unsigned, std::span<const std::byte>> fragments;
  RawEvent::read(reader, 1).forEachFragment([&](unsigned fedId, auto bytes) { fragments[fedId] = bytes; });
  Unpacker unpacker(detector, parameters, outcome);
  for (const unsigned fedId : detector.feds.ids) {
    const auto payload = payloadOf(fedId, fragments[fedId], outcome.fragmentErrors);
    for (std::size_t i = 0; i < payload.size(); i += 4) unpacker.add(fedId, loadUnaligned<std::uint32_t>(&payload[i]));
  }
}

/// The charge of each pixel that is in no cluster yet, by row and column.
using Charges = std::map<std::pair<int, int>, std::uint32_t>;

/// Removes the pixel of `seed` and all that are joined to it.
Cluster takeCluster(Charges& charges, const Digi& seed, std::uint32_t position) {
  std::map<int, std::uint32_t> rows;
  std::map<int, std::uint32_t> columns;
  std::uint32_t total = 0;
  for (std::vector<std::pair<int, int>> pending{{seed.row, seed.column}}; !pending.empty();) {
    const auto taken = charges.extract(pending.back());
    pending.pop_back();
    if (taken.empty()) continue;
    const auto [row, column] = taken.key();
    rows[row] += taken.mapped();
    columns[column] += taken.mapped();
    total += taken.mapped();
    for (int i = 0; i < 9; ++i) pending.emplace_back(row + i / 3 - 1, column + i % 3 - 1);
  }
  return {seed.module,
          static_cast<std::uint8_t>(rows.begin()->first),
          static_cast<std::uint8_t>(rows.rbegin()->first),
          static_cast<std::uint16_t>(columns.begin()->first),
          static_cast<std::uint16_t>(columns.rbegin()->first),
          total,
          position,
          rows.begin()->second,
          rows.rbegin()->second,
          columns.begin()->second,
          columns.rbegin()->second};
}

void findClusters(const Parameters& parameters, Outcome& outcome) {
  const std::array thresholds{parameters.get("layer1ClusterThreshold", 2000U),
                              parameters.get("clusterThreshold", 4000U)};
  std::map<unsigned, Charges> modules;
  for (const Digi& digi : outcome.digis) {
    if (digi.valid()) modules[digi.module][{digi.row, digi.column}] += digi.charge;
  }
  for (std::uint32_t i = 0; i < outcome.digis.size(); ++i) {
    const Digi& digi = outcome.digis[i];
    if (!digi.valid() || !modules[digi.module].contains({digi.row, digi.column})) continue;
    const Cluster cluster = takeCluster(modules[digi.module], digi, i);
    if (cluster.charge > thresholds[digi.module < 96 ? 0 : 1]) outcome.clusters.push_back(cluster);
  }
  std::ranges::stable_sort(outcome.clusters, {}, &Cluster::module);
  outcome.counts = {static_cast<std::uint32_t>(modules.size()), static_cast<std::uint32_t>(outcome.digis.size()),
                    static_cast<std::uint32_t>(outcome.clusters.size())};
}

struct Axis {
  /// The lower edge of a pixel, in pitches.
  int (*edge)(int);
  int last;
  float centre;
  float edgeError;

  int big(int index) const { return edge(index + 1) - edge(index) - 1; }
};

constexpr Axis kRowAxis{[](int row) { return row + std::clamp(row - 79, 0, 2); }, 159, 81, 0.005F};
constexpr Axis kColumnAxis{[](int column) { return column + 2 * (column / 52) + std::min(column % 52, 1); }, 415, 216,
                           0.0085F};

struct Extent {
  int first;
  int last;
  std::int64_t firstCharge;
  std::int64_t lastCharge;
};

struct Coordinate {
  float position;
  float variance;
  std::int16_t size;
};

Coordinate measure(const Axis& axis, const Extent& extent, const AxisResponse& response, const ModuleGeometry& module) {
  const auto [a, b, qa, qb] = extent;
  const int bigs = axis.big(a) + axis.big(b);
  const std::int64_t sum = std::max<std::int64_t>(1, qa + qb);
  float position = response.lorentzShift + response.pitch * (0.5F * (axis.edge(a + 1) + axis.edge(b)) - axis.centre);
  if (a != b) {
    const float drifted =
        std::abs(module.thickness * ((position - response.origin) * (-1 / module.originZ)) - response.lorentzWidth);
    const float width = b == a + 1 && drifted <= response.pitch ? drifted : (response.pitch * 0.5F) * (2 + bigs);
    position += (0.5F * (static_cast<float>(qb - qa) / static_cast<float>(sum))) * width;
  }
  const bool atEdge = a == 0 || b == axis.last;
  float error = axis.big(a) != 0 ? response.errorBig : response.errorSingle;
  if (a < b) error = response.errorLong;
  if (atEdge) error = axis.edgeError;
  const std::int64_t size =
      std::min<std::int64_t>(1023, 8 * (axis.edge(b) - axis.edge(a + 1) + 2 + bigs) - 8 * std::abs(qa - qb) / sum);
  return {position, error * error, static_cast<std::int16_t>(atEdge ? -size : size)};
}

Hit hitOf(const Detector& detector, const Cluster& c) {
  const ModuleGeometry& module = detector.geometry.modules[c.module];
  const Coordinate u = measure(kRowAxis, {c.firstRow, c.lastRow, c.firstRowCharge, c.lastRowCharge}, module.x, module);
  const Coordinate v =
      measure(kColumnAxis, {c.firstColumn, c.lastColumn, c.firstColumnCharge, c.lastColumnCharge}, module.y, module);
  const auto global = [&](float Vector3::* axis) {
    return ((u.position * module.axisX.*axis + v.position * module.axisY.*axis) + module.centre.*axis) -
           detector.beamSpot.position.*axis;
  };
  const float x = global(&Vector3::x);
  const float y = global(&Vector3::y);
  return {{x, y, global(&Vector3::z), std::sqrt(x * x + y * y)},
          {u.position, v.position, u.variance, v.variance},
          {c.module, integerAzimuth(x, y), u.size, v.size},
          c.charge,
          detector.layerOf(c.module)};
}

}  // namespace

Outcome expectedHits(const Detector& detector, const RawBytes& raw, const Parameters& parameters) {
  Outcome outcome;
  unpack(detector, raw, parameters, outcome);
  findClusters(parameters, outcome);
  for (const Cluster& cluster : outcome.clusters) outcome.hits.push_back(hitOf(detector, cluster));
  return outcome;
}

}  // namespace hitstream::test
