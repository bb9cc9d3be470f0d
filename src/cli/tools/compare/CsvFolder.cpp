#include "hitstream/cli/tools/compare/CsvFolder.h"

#include <algorithm>

#include "hitstream/cli/tools/compare/LineReader.h"

namespace hitstream::compare {
namespace fs = std::filesystem;

namespace {

class CsvReader : public TableReader {
 public:
  CsvReader(const fs::path& path, std::span<const std::string_view> columns) : lines_(path, ',') {
    if (!lines_.next()) throw InputError("{} is empty: it has no header", path.string());
    header_.assign(lines_.fields().begin(), lines_.fields().end());
    for (const std::string_view column : columns) {
      const auto count = std::ranges::count(header_, column);
      if (count != 1) throw InputError("{}: {} column '{}'", place(), count == 0 ? "no" : "more than one", column);
      positions_.push_back(static_cast<std::size_t>(std::ranges::find(header_, column) - header_.begin()));
    }
  }

  bool read(std::span<double> values) override {
    if (!lines_.next()) return false;
    if (lines_.fields().size() != header_.size()) {
      throw InputError("{}: {} fields, where the header has {}", place(), lines_.fields().size(), header_.size());
    }
    std::ranges::transform(positions_, values.begin(),
                           [&](std::size_t position) { return lines_.number<double>(position, header_[position]); });
    return true;
  }

  std::string place() const override { return lines_.place(); }

 private:
  LineReader lines_;
  std::vector<std::string> header_;
  std::vector<std::size_t> positions_;
};

HistogramFile readHistograms(const fs::path& path) {
  HistogramFile file{path.filename(), {}};
  for (LineReader lines(path, ' '); lines.next();) {
    const std::string_view name = lines.fields().front();
    if (!file.histograms.emplace(name, parseHistogram(lines)).second) {
      throw InputError("{}: a second histogram {}", lines.place(), name);
    }
  }
  if (file.histograms.empty()) throw InputError("{} is empty: it has no histogram", path.string());
  return file;
}

}  // namespace

Histogram parseHistogram(const LineReader& line) {
  constexpr std::size_t kFirstBin = 4;
  const std::size_t fields = line.fields().size();
  if (fields <= kFirstBin) throw InputError("{}: too few fields for a histogram", line.place());
  const auto bins = line.number<std::size_t>(1, "the number of bins");
  if (bins != fields - kFirstBin) {
    throw InputError("{}: {} bins, where the line announces {}", line.place(), fields - kFirstBin, bins);
  }
  Histogram histogram{line.number<double>(2, "the low limit"), line.number<double>(3, "the high limit"), {}};
  for (std::size_t field = kFirstBin; field < fields; ++field) {
    histogram.bins.push_back(line.number<std::int64_t>(field, "a bin's content"));
    if (histogram.bins.back() < 0) throw InputError("{}: a bin's content is negative", line.place());
  }
  return histogram;
}

std::unique_ptr<TableReader> CsvFolder::open(std::string_view table, std::span<const std::string_view> columns) const {
  const fs::path plain = folder_ / fmt::format("{}.csv", table);
  const fs::path gzipped = folder_ / fmt::format("{}.csv.gz", table);
  // A dangling link is a table that cannot be read, not one that is missing.
  const bool hasPlain = fs::exists(fs::symlink_status(plain));
  const bool hasGzipped = fs::exists(fs::symlink_status(gzipped));
  if (hasPlain && hasGzipped) throw InputError("both {} and {} exist; remove one", plain.string(), gzipped.string());
  if (!hasPlain && !hasGzipped) return nullptr;
  return std::make_unique<CsvReader>(hasPlain ? plain : gzipped, columns);
}

std::vector<HistogramFile> CsvFolder::histogramFiles() const {
  std::vector<HistogramFile> files;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("histograms_") && name.ends_with(".txt")) files.push_back(readHistograms(entry.path()));
  }
  std::ranges::sort(files, {}, &HistogramFile::name);
  return files;
}

}  // namespace hitstream::compare
