#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace hitstream {

/// The CRC-32 of `bytes`, or of them after others whose checksum was `before`.
std::uint32_t checksumOf(std::span<const std::byte> bytes, std::uint32_t before = 0);

/// A second base for a source that can tell one input from another, so that the results of two are never merged.
class HasInputChecksum {
 public:
  HasInputChecksum() = default;
  HasInputChecksum(const HasInputChecksum&) = delete;
  HasInputChecksum& operator=(const HasInputChecksum&) = delete;
  virtual ~HasInputChecksum() = default;

  /// Called after the source's finish(). It depends on neither the input's path nor the events that the job took.
  virtual std::optional<std::uint32_t> inputChecksum() const = 0;
};

template <class Source>
std::optional<std::uint32_t> inputChecksumOf(const Source& source) {
  const auto* knowing = dynamic_cast<const HasInputChecksum*>(&source);
  return knowing != nullptr ? knowing->inputChecksum() : std::nullopt;
}

}  // namespace hitstream
