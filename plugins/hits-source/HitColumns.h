#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "hitstream/framework/Step.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/HitReader.h"

namespace hitstream::pixel {

/// Uninitialised.
std::shared_ptr<std::byte> alignedBytes(std::size_t size, std::size_t alignment);

/// The products of an event in one block, laid out as the device takes them.
class HitColumns {
 public:
  HitColumns(const HitReader::Event& event, const Geometry& geometry);

  static std::size_t bytesFor(std::size_t hits);

  std::uint64_t number() const { return number_; }
  /// Counts the hits of an event that had too many to be kept, too. Such an event cannot be uploaded.
  std::size_t size() const { return size_; }
  /// Their number is a multiple of their alignment, so that blocks can lie side by side.
  std::span<const std::byte> bytes() const { return {block_.get(), bytesFor(kept_)}; }

  /// The same event, with its bytes copied to `place`.
  HitColumns copiedTo(std::shared_ptr<std::byte> place) const;

  /// It must last until the event ends.
  std::pair<Hits, Clusters> upload(Step& step) const;

 private:
  std::uint64_t number_;
  std::size_t size_;
  std::uint32_t kept_;
  std::shared_ptr<std::byte> block_;
};

}  // namespace hitstream::pixel
