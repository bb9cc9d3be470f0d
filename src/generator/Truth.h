#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "hitstream/generator/Conditions.h"
#include "hitstream/generator/Event.h"

namespace hitstream::generator {

struct TruthTable {
  const char* fileName;
  const char* header;
};

inline constexpr std::array<TruthTable, 3> kTruthTables{{
    {"truth_vertices.csv", "event,vertex,x,y,z,signal\n"},
    {"truth_particles.csv", "event,particle,vertex,signal,primary,charge,pt,eta,phi,tip,zip,n_layers,pdg\n"},
    {"truth_crossings.csv", "event,particle,module,x_local,y_local,first_row,last_row,first_column,last_column\n"},
}};

using TruthRows = std::array<std::string, kTruthTables.size()>;

/// An event's lines of each table. The particles listed are the charged primaries, and the secondaries that lit a
/// pixel.
TruthRows tabulateTruth(const Conditions& conditions, std::uint64_t number, const Event& event);

}  // namespace hitstream::generator
