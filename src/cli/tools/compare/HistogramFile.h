#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace hitstream::compare {

struct Histogram {
  std::string name;
  /// The name, the number of bins and the limits, as they are written.
  std::string head;
  double low = 0;
  double high = 0;
  std::vector<std::int64_t> bins{};  ///< with the underflow first and the overflow last
};

struct HistogramFile {
  /// Throws InputError.
  explicit HistogramFile(const std::filesystem::path& path);

  /// Null if there is none of this name.
  const Histogram* find(const std::string& histogram) const;

  std::string name;
  std::vector<Histogram> histograms;
};

}  // namespace hitstream::compare
