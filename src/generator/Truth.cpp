#include "hitstream/generator/Truth.h"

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

}  // namespace

TruthRows tabulateTruth(const Conditions& conditions, std::uint64_t number, const Event& event) {
  const Vector beam = widen(conditions.beamSpot.position);
  TruthRows rows;
  auto& [vertexRows, particleRows, crossingRows] = rows;
  for (std::size_t vertex = 0; vertex < event.vertices.size(); ++vertex) {
    const Vector position = event.vertices[vertex] - beam;
    appendRow(vertexRows, number, vertex, position.x, position.y, position.z, vertex == kSignalVertex);
  }

  std::vector<std::bitset<pixel::kLayers>> layers(event.particles.size());
  for (const auto& [crossing, pixels] : event.crossings)
    layers[crossing.particle].set(conditions.layerOf(crossing.module));

  std::vector<unsigned> listedAs(event.particles.size());
  unsigned listed = 0;
  for (std::size_t i = 0; i < event.particles.size(); ++i) {
    const Particle& particle = event.particles[i];
    if (particle.charge == 0 || (!particle.primary && layers[i].none())) continue;
    listedAs[i] = listed++;
    const Perigee perigee = perigeeOf(particle, beam);
    appendRow(particleRows, number, listedAs[i], particle.vertex, particle.vertex == kSignalVertex, particle.primary,
              particle.charge, perigee.pt, perigee.eta, perigee.phi, perigee.tip, perigee.zip, layers[i].count(),
              particle.charge * particle.species.code);
  }

  for (const auto& [crossing, pixels] : event.crossings) {
    appendRow(crossingRows, number, listedAs[crossing.particle], crossing.module, crossing.x, crossing.y,
              pixels.firstRow, pixels.lastRow, pixels.firstColumn, pixels.lastColumn);
  }
  return rows;
}

}  // namespace hitstream::generator
