#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace hitstream::pixel {

/// The numbers by which an event is validated.
struct EventCounts {
  std::uint32_t modules = 0;   ///< with at least one valid digi
  std::uint32_t digis = 0;     ///< payload words, whatever they hold
  std::uint32_t clusters = 0;  ///< after the charge cut
  std::uint32_t tracks = 0;    ///< ntuplets of any quality
  std::uint32_t vertices = 0;

  bool operator==(const EventCounts&) const = default;
};

/// The status column of an events table. A refused event was beyond a limit, and has counts of 0.
enum class EventStatusCode : std::uint8_t { Reconstructed = 0, Refused = 1 };

/// The counts of the first `events` events, or of all that there are, from digicluster.bin, tracks.bin and
/// vertices.bin.
std::vector<EventCounts> readExpectedCounts(const std::filesystem::path& directory, std::optional<std::size_t> events);

void writeExpectedCounts(const std::filesystem::path& directory, std::span<const EventCounts> counts);

}  // namespace hitstream::pixel
