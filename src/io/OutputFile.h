#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>

#include "hitstream/io/Draft.h"

namespace hitstream {

/// A Draft that is written from its start to its end. Every failure, a full disk included, throws InputError.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, bool replace = true);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void write(std::span<const std::byte> bytes);

  /// Closes the file and gives it its name.
  void commit();

 private:
  Draft draft_;
  std::FILE* file_;
};

}  // namespace hitstream
