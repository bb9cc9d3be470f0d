#pragma once

// What the comparison needs from a set of results, however they are stored.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hitstream::compare {

/// One pass over some columns of a table. Damage to the table throws InputError.
class TableReader {
 public:
  virtual ~TableReader() = default;

  /// Fills `values` with the next row, in the order in which the columns were asked for. False after the last row.
  virtual bool read(std::span<double> values) = 0;

  /// The file and place of the row last read, for messages.
  virtual std::string place() const = 0;
};

struct Histogram {
  double low = 0;
  double high = 0;
  std::vector<std::int64_t> bins;  ///< with the underflow first and the overflow last
};

struct HistogramFile {
  std::string name;
  std::map<std::string, Histogram> histograms;
};

class Results {
 public:
  virtual ~Results() = default;

  /// Null if there is no such table. A table that lacks one of `columns` throws InputError.
  virtual std::unique_ptr<TableReader> open(std::string_view table,
                                            std::span<const std::string_view> columns) const = 0;

  /// Whether the lack of a table is a choice of the job, rather than a loss.
  virtual bool leavesOut(std::string_view /*table*/) const { return false; }

  virtual std::vector<HistogramFile> histogramFiles() const { return {}; }
};

/// The results at `path`, which is a folder of CSV tables or an HDF5 file. Throws InputError.
std::unique_ptr<Results> openResults(const std::filesystem::path& path);

}  // namespace hitstream::compare
