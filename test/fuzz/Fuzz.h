#pragma once

// What the fuzzers share. For a reader, an InputError is a proper answer; any other exception is a fault.

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::test {

inline void require(bool condition, const char* claim) {
  if (!condition) throw Error("it is not true that {}", claim);
}

/// Takes a value from the front of `input`, with zeros for the bytes that are not there.
template <class T>
T take(std::string_view& input) {
  T value{};
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&value), sizeof(T)));
  return value;
}

/// A directory that is removed when the fuzzer ends.
inline const std::filesystem::path& scratchDirectory() {
  static const struct Directory {
    std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("hitstream-fuzz-{}", getpid());
    Directory() { makeDirectory(path); }
    ~Directory() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } kDirectory;
  return kDirectory.path;
}

inline std::filesystem::path scratchFile(const std::filesystem::path& name, std::string_view contents) {
  // Replacing a file would make some file systems write the new one to the disk at once.
  std::filesystem::remove(scratchDirectory() / name);
  OutputFile file(scratchDirectory() / name);
  file.write(contents);
  file.commit();
  return scratchDirectory() / name;
}

}  // namespace hitstream::test

/// Starts the body of a fuzzer, within hitstream::test. `input` names its std::string_view.
#define HITSTREAM_FUZZER(input)                                                           \
  static void fuzz(std::string_view(input));                                              \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try { \
    fuzz({reinterpret_cast<const char*>(data), size});                                    \
    return 0;                                                                             \
  } catch (const InputError&) {                                                           \
    return 0;                                                                             \
  }                                                                                       \
  static void fuzz(std::string_view(input))
