#pragma once

// The tables of a result file, and how an event's products become their rows. docs/formats.md describes them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::results {

enum class ColumnType : std::uint8_t { Int32, Int64, Float32 };

constexpr std::size_t bytesOf(ColumnType type) { return type == ColumnType::Int64 ? 8 : 4; }

struct ColumnInfo {
  const char* name;
  ColumnType type;
  /// Empty for a pure number.
  const char* unit;
  const char* description;
};

struct TableInfo {
  const char* name;
  /// Whether it is written only on request.
  bool optional;
  std::vector<ColumnInfo> columns;
};

inline constexpr std::size_t kTableCount = 7;

const std::array<TableInfo, kTableCount>& tables();

/// Some rows of a table, as the bytes of each of its columns. Without rows it may have no columns either.
using Rows = std::vector<std::vector<std::byte>>;

/// One event's part of each of tables().
using EventRows = std::array<Rows, kTableCount>;

/// What is known of an event, on the host. A table whose product is null gets no rows.
struct EventProducts {
  std::uint64_t number = 0;
  pixel::EventStatusCode status = pixel::EventStatusCode::Reconstructed;
  pixel::EventCounts counts{};
  /// Both or neither.
  const pixel::Tracks* tracks = nullptr;
  const pixel::Vertices* vertices = nullptr;
  const pixel::Hits* hits = nullptr;
  const pixel::Clusters* clusters = nullptr;
  const Span<pixel::Digi>* digis = nullptr;
  /// Both or neither.
  const List<pixel::WordError>* wordErrors = nullptr;
  const pixel::FragmentErrors* fragmentErrors = nullptr;
};

EventRows rowsOf(const EventProducts& event);

}  // namespace hitstream::results
