#pragma once

// The standard tables, and how an event's products become their rows. docs/formats.md describes them.

#include <string>
#include <string_view>
#include <vector>

#include "hitstream/base/Table.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/tracker/HitLabels.h"
#include "hitstream/tracker/TrackHits.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::results {

/// A table as a file has it, whose first column is the event.
struct TableInfo {
  std::string name;
  Layout columns;

  /// Puts the event before a product's columns. Throws InputError for names that a file cannot hold.
  static TableInfo of(const std::string& name, const Layout& product);
};

/// The tables of a file, in the order of comesBefore().
using Contents = std::vector<TableInfo>;

/// What is known of an event, on the host. A table needs only its own products.
struct EventProducts {
  pixel::EventStatusCode status = pixel::EventStatusCode::Reconstructed;
  /// Those of tracks and vertices are taken from the products.
  pixel::EventCounts counts{};
  const pixel::Tracks* tracks = nullptr;
  /// Null if they count from 0.
  const List<std::uint32_t>* trackNumbers = nullptr;
  const pixel::Vertices* vertices = nullptr;
  const pixel::Hits* hits = nullptr;
  const pixel::Clusters* clusters = nullptr;
  const pixel::Digis* digis = nullptr;
  const pixel::FragmentErrors* fragmentErrors = nullptr;
  /// Null, like the next two, unless the table track_hits is kept.
  const pixel::TrackHits* trackHits = nullptr;
  const pixel::HitLabels* labels = nullptr;
  /// What labelledHits() has made.
  const Layout* hitLayout = nullptr;
};

inline constexpr const char* kTrackHitsTable = "track_hits";

/// The columns of the hits table beside track_hits: its usual ones, the layer and the id, and these of the input, which
/// take the place of any with their names.
Layout labelledHits(const Layout& labels);

struct StandardTable {
  const char* name;
  /// Whether a result file has it only on request.
  bool optional;
  const Layout* layout;
  Table (*rowsOf)(const EventProducts& event);
};

/// The events table is first.
const std::vector<StandardTable>& standardTables();
/// Null for any other name.
const StandardTable* findStandardTable(std::string_view name);

/// The standard tables in their order, then the others by name.
bool comesBefore(std::string_view a, std::string_view b);

}  // namespace hitstream::results
