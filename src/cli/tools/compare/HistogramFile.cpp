#include "hitstream/cli/tools/compare/HistogramFile.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "hitstream/base/Error.h"
#include "hitstream/io/TextLines.h"

namespace hitstream::compare {
namespace {

template <class T>
T numberIn(std::string_view text, const char* what) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc{} && end == text.end()) return value;
  throw InputError("{} is '{:.40}', which is not a number", what, text);
}

Histogram parseHistogram(std::string_view line) {
  constexpr std::size_t kFirstBin = 4;
  std::istringstream words{std::string(line)};
  const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
  if (fields.size() <= kFirstBin) throw InputError("too few fields for a histogram");
  const auto bins = numberIn<std::size_t>(fields[1], "the number of bins");
  if (bins != fields.size() - kFirstBin) {
    throw InputError("{} bins, where the line announces {}", fields.size() - kFirstBin, bins);
  }
  Histogram histogram{fields[0], fmt::format("{} {} {} {}", fields[0], fields[1], fields[2], fields[3]),
                      numberIn<double>(fields[2], "the low limit"), numberIn<double>(fields[3], "the high limit")};
  for (std::size_t field = kFirstBin; field < fields.size(); ++field) {
    histogram.bins.push_back(numberIn<std::int64_t>(fields[field], "a bin's content"));
    if (histogram.bins.back() < 0) throw InputError("a bin's content is negative");
  }
  return histogram;
}

}  // namespace

HistogramFile::HistogramFile(const std::filesystem::path& path) : name(path.filename()) {
  for (TextLines lines(path, openBytes(path)); lines.next();) {
    if (lines.text().empty()) continue;
    try {
      if (!lines.isEnded()) throw InputError("the line has no end, so the file was cut short");
      Histogram histogram = parseHistogram(lines.text());
      if (find(histogram.name) != nullptr) throw InputError("a second histogram {}", histogram.name);
      histograms.push_back(std::move(histogram));
    } catch (const InputError& fault) {
      lines.failAt(lines.number(), fault.what());
    }
  }
  if (histograms.empty()) throw InputError("{} is empty: it has no histogram", path.string());
}

const Histogram* HistogramFile::find(const std::string& histogram) const {
  const auto found = std::ranges::find(histograms, histogram, &Histogram::name);
  return found != histograms.end() ? &*found : nullptr;
}

}  // namespace hitstream::compare
