#pragma once

#include <zlib.h>

#include <charconv>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/base/Error.h"

namespace hitstream::compare {

/// Reads a text file, plain or gzipped, as lines of fields. It skips blank lines. A file that was cut short, in its
/// compressed stream or within a line, throws InputError.
class LineReader {
 public:
  LineReader(std::filesystem::path path, char separator);

  /// Moves to the next line. False at the end of the file.
  bool next();

  /// The current line's fields. They last until next().
  const std::vector<std::string_view>& fields() const { return fields_; }

  /// Throws InputError, calling the field `name`, unless all of it is a number.
  template <class T>
  T number(std::size_t field, std::string_view name) const {
    const std::string_view text = fields_.at(field);
    T value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) {
      throw InputError("{}: {} is '{:.40}', which is not a number", place(), name, text);
    }
    return value;
  }

  /// The file and the number of the current line.
  std::string place() const;

 private:
  bool readLine(std::string_view& line);
  bool refill();

  std::filesystem::path path_;
  char separator_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::size_t lineNumber_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace hitstream::compare
