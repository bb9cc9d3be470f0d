#include "hitstream/cli/tools/compare/CsvFolder.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "hitstream/base/Error.h"

namespace hitstream::compare {
namespace fs = std::filesystem;

namespace {

constexpr std::array kEventColumn{TextTable::Column{"event", true}};

class CsvReader : public TableReader {
 public:
  explicit CsvReader(const fs::path& path) : table_(path, kEventColumn) {}

  std::vector<std::string> columns() const override { return table_.headings(); }
  std::optional<std::size_t> find(std::string_view column) const override { return table_.find(column); }
  bool next() override { return nextWholeRow(table_); }
  std::string place() const override { return table_.place(); }

  long double value(std::size_t column) override {
    const double value = table_.real64(column, TextTable::Reals::Any);
    const std::string_view text = table_.text(column);
    const bool isLongInteger = text.size() > std::numeric_limits<double>::digits10 &&
                               text.find_first_not_of("-0123456789") == std::string_view::npos;
    return isLongInteger ? std::stold(std::string(text)) : value;
  }

 private:
  TextTable table_;
};

bool startsAsOurs(const fs::path& path) {
  try {
    TextLines lines(path, openBytes(path));
    return lines.next() && lines.text().starts_with("event,");
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

bool nextWholeRow(TextTable& table) {
  if (!table.next()) return false;
  if (!table.isEnded()) table.fail("the line has no end, so the file was cut short");
  return true;
}

std::vector<std::string> CsvFolder::tables() const {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const fs::path plain = entry.path().extension() == ".gz" ? entry.path().stem() : entry.path().filename();
    if (plain.extension() == ".csv" && entry.is_regular_file() && startsAsOurs(entry)) names.insert(plain.stem());
  }
  return {names.begin(), names.end()};
}

std::optional<fs::path> CsvFolder::fileOf(const std::string& table) const {
  const fs::path plain = folder_ / (table + ".csv");
  const fs::path gzipped = folder_ / (table + ".csv.gz");
  // A dangling link is a table that cannot be read, not one that is missing.
  const bool hasPlain = fs::exists(fs::symlink_status(plain));
  const bool hasGzipped = fs::exists(fs::symlink_status(gzipped));
  if (hasPlain && hasGzipped) throw InputError("both {} and {} exist; remove one", plain.string(), gzipped.string());
  if (!hasPlain && !hasGzipped) return std::nullopt;
  return hasPlain ? plain : gzipped;
}

std::unique_ptr<TableReader> CsvFolder::open(const std::string& table) const {
  const auto file = fileOf(table);
  return file ? std::make_unique<CsvReader>(*file) : nullptr;
}

std::vector<HistogramFile> CsvFolder::histogramFiles() const {
  std::vector<HistogramFile> files;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("histograms_") && name.ends_with(".txt")) files.emplace_back(entry.path());
  }
  std::ranges::sort(files, {}, &HistogramFile::name);
  return files;
}

}  // namespace hitstream::compare
