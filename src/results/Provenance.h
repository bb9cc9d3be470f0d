#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/base/Coverage.h"
#include "hitstream/base/InputIdentity.h"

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
  /// See InputIdentity. Both are in hexadecimal.
  std::optional<std::string> inputChecksum{};
  std::optional<std::string> inputSizes{};
  /// "loose" if the table of tracks has no others.
  std::optional<std::string> trackQuality{};

  /// What is known before the first event. `data` may be empty, and `conditionsFiles` has a path on each line.
  static Provenance of(const std::string& job, const std::string& data, const std::string& conditionsFiles);
  /// What is known after the last.
  void complete(const InputIdentity& input, const Coverage& covered, bool wasInterrupted);

  /// Whether the input is a table of hits or a skim, whose events have numbers of their own, not 1 to `inputEvents`.
  bool isFromHits() const { return inputEvents != kUnknown && inputChecksum && !inputSizes; }

  /// What `coveredEvents` is known to lack of the input, in words. Empty if nothing.
  std::string gaps() const;
  /// `job`, with the choice of events put back if there are gaps, so that it makes the same file again.
  std::string repeatableJob() const;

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
    f("input_checksum", self.inputChecksum);
    f("input_sizes", self.inputSizes);
    f("track_quality", self.trackQuality);
  }
};

/// The file's CRC-32, a space, its name and a line feed.
std::string checksumLine(const std::filesystem::path& file);

/// That line for each conditions file that `directory` holds. The files in
/// `read` take the place of those of the same name, or else follow them.
std::string conditionsChecksums(const std::filesystem::path& directory,
                                const std::vector<std::filesystem::path>& read = {});

}  // namespace hitstream::results
