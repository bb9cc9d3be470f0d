#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hitstream::results {

/// HDF5's checksum of a chunk, in a form that can be put together from those of its pieces. The library has no call for
/// it, and would take it on one thread.
class Fletcher {
 public:
  Fletcher() = default;
  /// Of an even number of bytes.
  explicit Fletcher(std::span<const std::byte> bytes);

  /// Appends `bytes` bytes, whose own checksum is `later`. That of zeros is Fletcher().
  void append(const Fletcher& later, std::size_t bytes) { append(later.sum_, later.sumOfSums_, bytes / 2); }

  /// What follows the chunk in the file.
  std::uint32_t value() const;

 private:
  void append(std::uint64_t sum, std::uint64_t sumOfSums, std::uint64_t words);

  /// Of little-endian words. Both are from 1 to 65535, unless all the words are 0.
  std::uint32_t sum_ = 0;
  std::uint32_t sumOfSums_ = 0;
};

}  // namespace hitstream::results
