#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hitstream::results {

inline constexpr const char* kFormatName = "hitstream-results";
/// Rises when a column changes its meaning or goes.
inline constexpr std::int64_t kFormatVersion = 1;

/// How a result file was made: its attributes. Nothing here depends on the time, the threads or the backend.
struct Provenance {
  static constexpr std::int64_t kUnknown = -1;

  std::string release{};
  /// The text of the whole job.
  std::string job{};
  /// The data directory.
  std::string data{};
  /// See conditionsChecksums().
  std::string conditions{};
  /// In the whole input, however few the job took.
  std::int64_t inputEvents = kUnknown;
  /// 0 or 1.
  std::int64_t interrupted = 0;
  /// The events that the job took, rejected ones included, as the text of a Coverage.
  std::optional<std::string> coveredEvents{};

  /// What is known before the first event. `data` may be empty, and `conditionsFiles` has a path on each line.
  static Provenance of(const std::string& job, const std::string& data, const std::string& conditionsFiles);

  /// Calls f(attribute name, member).
  template <class Self, class F>
  static void forEach(Self& self, F f) {
    f("hitstream_version", self.release);
    f("job", self.job);
    f("data", self.data);
    f("conditions", self.conditions);
    f("input_events", self.inputEvents);
    f("interrupted", self.interrupted);
    f("covered_events", self.coveredEvents);
  }
};

/// The CRC-32, in hexadecimal.
std::string checksumOf(std::span<const std::byte> bytes);

/// A line for each conditions file that `directory` holds: its CRC-32, a space and its name. The files in
/// `read` take the place of those of the same name.
std::string conditionsChecksums(const std::filesystem::path& directory,
                                const std::vector<std::filesystem::path>& read = {});

}  // namespace hitstream::results
