#include "hitstream/generator/CountsTable.h"

#include <fmt/format.h>

#include <array>

#include "hitstream/io/TextTable.h"

namespace hitstream::generator {

std::vector<pixel::EventCounts> readCountsTable(const std::filesystem::path& path) {
  constexpr auto kColumns = std::to_array<TextTable::Column>(
      {{"event", true}, {"modules", true}, {"digis", true}, {"clusters", true}, {"tracks", true}, {"vertices", true}});
  TextTable table(path, kColumns);
  std::vector<pixel::EventCounts> events;
  while (table.next()) {
    std::uint32_t event = 0;
    pixel::EventCounts& counts = events.emplace_back();
    std::size_t column = 0;
    for (auto* field : {&event, &counts.modules, &counts.digis, &counts.clusters, &counts.tracks, &counts.vertices}) {
      *field = static_cast<std::uint32_t>(table.integer(column++, 0, std::numeric_limits<std::uint32_t>::max()));
    }
    if (event != events.size()) table.fail(fmt::format("expected event {}, not {}", events.size(), event));
  }
  return events;
}

}  // namespace hitstream::generator
