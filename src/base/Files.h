#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace hitstream {

/// The whole of a regular file. Throws InputError, naming the file and the cause.
std::vector<std::byte> readFile(const std::filesystem::path& path);

/// Makes a directory and its parents, if they are missing. Throws InputError.
void makeDirectory(const std::filesystem::path& path);

/// The directory that holds the running program.
std::filesystem::path programDirectory();

/// A file that appears under its name only once it is complete. Until commit() it has a temporary name, and without
/// commit() it is removed. Every failure to write, a full disk included, throws InputError.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void write(std::span<const std::byte> bytes);

  /// Closes the file and gives it its name, replacing any file of that name.
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_;
};

}  // namespace hitstream
