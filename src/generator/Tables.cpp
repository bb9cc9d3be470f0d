#include "hitstream/generator/Tables.h"

#include <bitset>
#include <charconv>
#include <type_traits>

#include "hitstream/generator/Helix.h"

namespace hitstream::generator {
namespace {

/// Real numbers get the shortest text that gives back their single-precision value, which the standard pins down.
template <class T>
void appendField(std::string& text, T value) {
  std::array<char, 24> buffer{};
  using Written = std::conditional_t<std::is_floating_point_v<T>, float, std::int64_t>;
  text.append(buffer.data(),
              std::to_chars(buffer.data(), buffer.data() + buffer.size(), static_cast<Written>(value)).ptr);
  text += ',';
}

template <class... T>
void appendRow(std::string& text, T... values) {
  (appendField(text, values), ...);
  text.back() = '\n';
}

using LayerSet = std::bitset<pixel::Detector::kMaxLayers>;

/// Fills the first two tables, and returns the number under which each particle is listed. `layers` are those that
/// saw each particle, and `fieldAt` gives the field of Helix::of at a z.
template <class Field>
std::vector<unsigned> listParticles(std::uint64_t number, const Event& event, Vector beam,
                                    const std::vector<LayerSet>& layers, const Field& fieldAt, TruthRows& rows) {
  for (std::size_t vertex = 0; vertex < event.vertices.size(); ++vertex) {
    const Vector position = event.vertices[vertex] - beam;
    appendRow(rows[0], number, vertex, position.x, position.y, position.z, vertex == kSignalVertex);
  }
  std::vector<unsigned> listedAs(event.particles.size());
  unsigned listed = 0;
  for (std::size_t i = 0; i < event.particles.size(); ++i) {
    const Particle& particle = event.particles[i];
    if (particle.charge == 0 || (!particle.primary && layers[i].none())) continue;
    listedAs[i] = listed++;
    const Perigee perigee = perigeeOf(particle, beam, fieldAt(particle.position.z));
    appendRow(rows[1], number, listedAs[i], particle.vertex, particle.vertex == kSignalVertex, particle.primary,
              particle.charge, perigee.pt, perigee.eta, perigee.phi, perigee.tip, perigee.zip, layers[i].count(),
              particle.charge * particle.species.code);
  }
  return listedAs;
}

}  // namespace

TruthRows tabulateTruth(const EventGenerator& simulator, std::uint64_t number, const Event& event) {
  const Conditions& conditions = simulator.conditions();
  std::vector<LayerSet> layers(event.particles.size());
  for (const auto& [crossing, pixels] : event.crossings) {
    layers[crossing.particle].set(conditions.layerOf(crossing.module));
  }
  const auto fieldAt = [&](double) { return simulator.field(); };
  TruthRows rows;
  const auto listedAs = listParticles(number, event, widen(conditions.beamSpot.position), layers, fieldAt, rows);
  for (const auto& [crossing, pixels] : event.crossings) {
    appendRow(rows[2], number, listedAs[crossing.particle], crossing.module, crossing.x, crossing.y, pixels.firstRow,
              pixels.lastRow, pixels.firstColumn, pixels.lastColumn);
  }
  return rows;
}

TruthRows tabulateTruth(const pixel::Detector& detector, std::uint64_t number, const Event& event) {
  std::vector<LayerSet> layers(event.particles.size());
  for (const LayerHit& hit : event.hits) {
    if (hit.particle) layers[*hit.particle].set(hit.layer);
  }
  const auto fieldAt = [&](double z) { return pixel::kGeVPerTeslaCm * detector.fieldAt(static_cast<float>(z)); };
  const Vector beam = widen(detector.beam.position);
  TruthRows rows;
  const auto listedAs = listParticles(number, event, beam, layers, fieldAt, rows);
  unsigned id = 0;
  for (const LayerHit& hit : event.hits) {
    const Vector point = hit.crossing - beam;
    const std::int64_t particle = hit.particle ? std::int64_t{listedAs[*hit.particle]} : -1;
    appendRow(rows[2], number, ++id, particle, point.x, point.y, point.z);
  }
  return rows;
}

std::string tabulateHits(const pixel::Detector& detector, std::uint64_t number, const Event& event) {
  std::string rows;
  unsigned id = 0;
  for (const LayerHit& hit : event.hits) {
    const Vector point = (1 / detector.unit) * hit.position;
    appendRow(rows, number, ++id, point.x, point.y, point.z, detector.numberOf(hit.layer));
  }
  return rows;
}

}  // namespace hitstream::generator
