#pragma once

// The CSV tables that the generator writes.

#include <array>
#include <cstdint>
#include <string>

#include "hitstream/generator/EventGenerator.h"
#include "hitstream/tracker/Detector.h"

namespace hitstream::generator {

struct DataFile {
  const char* name;
  const char* header;
};

inline constexpr DataFile kHitsTable{"hits.csv", "event,hit_id,x,y,z,layer\n"};
inline constexpr DataFile kVertexTruth{"truth_vertices.csv", "event,vertex,x,y,z,signal\n"};
inline constexpr DataFile kParticleTruth{
    "truth_particles.csv", "event,particle,vertex,signal,primary,charge,pt,eta,phi,tip,zip,n_layers,pdg\n"};
inline constexpr DataFile kCrossingTruth{
    "truth_crossings.csv", "event,particle,module,x_local,y_local,first_row,last_row,first_column,last_column\n"};
inline constexpr DataFile kHitTruth{"truth_hits.csv", "event,hit_id,particle,x,y,z\n"};

/// An event's lines of kVertexTruth, of kParticleTruth, and of kCrossingTruth or kHitTruth. The particles listed are
/// the charged primaries, and the secondaries that were seen.
using TruthRows = std::array<std::string, 3>;

TruthRows tabulateTruth(const EventGenerator& simulator, std::uint64_t number, const Event& event);
TruthRows tabulateTruth(const pixel::Detector& detector, std::uint64_t number, const Event& event);

/// An event's lines of kHitsTable, in the unit and frame of the detector.
std::string tabulateHits(const pixel::Detector& detector, std::uint64_t number, const Event& event);

}  // namespace hitstream::generator
