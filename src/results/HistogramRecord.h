#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "hitstream/results/Provenance.h"

namespace hitstream::results {

/// How a histogram file was made. Its own format has no room for that, so this lies in a file beside it.
struct HistogramRecord {
  Provenance made;
  /// Each time that an event was met, also in the warm-up or on a further pass.
  std::int64_t countedEvents = 0;

  static std::filesystem::path placeFor(const std::filesystem::path& histograms) {
    return histograms.string() + ".provenance";
  }

  /// Writes the histogram file, and this beside it.
  void writeWith(const std::filesystem::path& histograms, std::string_view contents) const;
  /// Nothing if there is no record. Throws InputError if it is damaged, or was written for other contents.
  static std::optional<HistogramRecord> read(const std::filesystem::path& histograms);
};

}  // namespace hitstream::results
