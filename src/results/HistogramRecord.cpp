#include "hitstream/results/HistogramRecord.h"

#include <charconv>
#include <map>
#include <sstream>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::results {
namespace {

constexpr const char* kRecordFormat = "hitstream-histograms 1";
constexpr std::string_view kLastKey = "checksum ";

std::string textOfFile(const std::filesystem::path& path) {
  const auto bytes = readFile(path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The last line, which ties a record to its histograms and shows damage to either.
std::string sealOf(std::string_view histograms, std::string_view record) {
  const std::string both = fmt::format("{}{}", histograms, record);
  return fmt::format("{}{:08x}\n", kLastKey, checksumOf(std::as_bytes(std::span(both))));
}

/// Each line is a key, a space and a line of its value.
class RecordLines {
 public:
  RecordLines() = default;
  explicit RecordLines(const std::string& text) {
    std::istringstream lines(text);
    for (std::string key, line; std::getline(lines, key, ' ') && std::getline(lines, line);) {
      const auto [value, isNew] = values_.try_emplace(key, line);
      if (!isNew) value->second += '\n' + line;
    }
  }

  void put(const char* key, std::string_view value) {
    for (std::size_t begin = 0; begin <= value.size();) {
      const std::string_view line = value.substr(begin, value.find('\n', begin) - begin);
      text_ += fmt::format("{} {}\n", key, line);
      begin += line.size() + 1;
    }
  }
  void put(const char* key, const std::string& value) { put(key, std::string_view(value)); }
  void put(const char* key, std::int64_t value) { put(key, std::to_string(value)); }
  void put(const char* key, const std::optional<std::string>& value) {
    if (value) put(key, *value);
  }

  void get(const char* key, std::string& value) const {
    if (!values_.contains(key)) throw InputError("it lacks '{}'", key);
    value = values_.at(key);
  }
  void get(const char* key, std::int64_t& value) const {
    std::string text;
    get(key, text);
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) {
      throw InputError("'{}' is not a number", key);
    }
  }
  void get(const char* key, std::optional<std::string>& value) const {
    if (values_.contains(key)) value = values_.at(key);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::map<std::string, std::string> values_;
};

}  // namespace

void HistogramRecord::writeWith(const std::filesystem::path& histograms, std::string_view contents) const {
  RecordLines lines;
  lines.put("format", std::string_view(kRecordFormat));
  lines.put("counted_events", countedEvents);
  Provenance::forEach(made, [&](const char* key, const auto& value) { lines.put(key, value); });
  OutputFile file(histograms);
  OutputFile record(placeFor(histograms));
  file.write(contents);
  record.write(lines.text() + sealOf(contents, lines.text()));
  file.commit();
  record.commit();
}

std::optional<HistogramRecord> HistogramRecord::read(const std::filesystem::path& histograms) {
  const std::filesystem::path path = placeFor(histograms);
  std::error_code ignored;
  if (!std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) return std::nullopt;
  const std::string text = textOfFile(path);
  const std::string body = text.substr(0, text.rfind(kLastKey));
  if (text != body + sealOf(textOfFile(histograms), body)) {
    throw InputError("{} does not match {}: one of them is damaged, or has been replaced", histograms.string(),
                     path.string());
  }
  try {
    const RecordLines lines(body);
    std::string format;
    lines.get("format", format);
    if (format != kRecordFormat) throw InputError("its format is '{}', not '{}'", format, kRecordFormat);
    HistogramRecord record;
    lines.get("counted_events", record.countedEvents);
    Provenance::forEach(record.made, [&](const char* key, auto& value) { lines.get(key, value); });
    return record;
  } catch (const InputError&) {
    rethrowWithContext("cannot read " + path.string());
  }
}

}  // namespace hitstream::results
