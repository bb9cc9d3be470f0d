#include "hitstream/generator/CountsTable.h"

#include <charconv>
#include <optional>
#include <sstream>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"

namespace hitstream::generator {
namespace {

constexpr std::string_view kHeader = "event,modules,digis,clusters,tracks,vertices";

std::optional<pixel::EventCounts> parseRow(const std::string& line, std::size_t expectedEvent) {
  pixel::EventCounts counts;
  std::uint32_t event = 0;
  const std::string text = line + ',';
  const char* next = text.data();
  const char* const end = next + text.size();
  for (auto* field : {&event, &counts.modules, &counts.digis, &counts.clusters, &counts.tracks, &counts.vertices}) {
    const auto [stop, error] = std::from_chars(next, end, *field);
    if (error != std::errc{} || *stop != ',') return std::nullopt;
    next = stop + 1;
  }
  return next == end && event == expectedEvent ? std::optional(counts) : std::nullopt;
}

}  // namespace

std::vector<pixel::EventCounts> readCountsTable(const std::filesystem::path& path) {
  const auto bytes = readFile(path);
  std::istringstream text(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  std::vector<pixel::EventCounts> table;
  bool headerSeen = false;
  std::string line;
  for (std::size_t number = 1; std::getline(text, line); ++number) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty() || line.starts_with('#')) continue;
    if (!headerSeen) {
      if (line != kHeader) throw InputError("{}, line {}: expected the header {}", path.string(), number, kHeader);
      headerSeen = true;
    } else if (const auto counts = parseRow(line, table.size() + 1)) {
      table.push_back(*counts);
    } else {
      throw InputError("{}, line {}: expected the event number {} and five counts", path.string(), number,
                       table.size() + 1);
    }
  }
  return table;
}

}  // namespace hitstream::generator
