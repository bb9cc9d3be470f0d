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
  /// Without a geometry its clusters have no moduleStart.
  HitColumns(HitReader::Event event, const Geometry* geometry);

  /// At most, and without the labels.
  static std::size_t bytesFor(std::size_t hits);

  std::uint64_t number() const { return number_; }
  /// Counts the hits of an event that had too many to be kept, too. Such an event cannot be uploaded.
  std::size_t size() const { return size_; }
  /// Their number is a multiple of their alignment, so that blocks can lie side by side.
  std::span<const std::byte> bytes() const { return {block_.get(), shape_.bytes()}; }
  HitLabels labels() const { return {*labels_}; }

  /// The same event, with its bytes copied to `place`.
  HitColumns copiedTo(std::shared_ptr<std::byte> place) const;

  /// It must last until the event ends.
  std::pair<Hits, Clusters> upload(Step& step) const;

 private:
  /// What the layout of a block follows from.
  struct Shape {
    std::uint32_t hits;
    std::uint32_t layerStarts;
    std::uint32_t moduleStarts;
    /// Whether the hits are points and no more. The block then holds those, for ExpandHits.
    bool bare;

    std::size_t bytes() const;
    /// Cuts a block into its columns, from the most aligned to the least. If it is bare the hits' lists have no data.
    std::pair<Hits, Clusters> columnsIn(std::byte* block) const;
  };

  std::uint64_t number_;
  std::size_t size_;
  Shape shape_;
  std::shared_ptr<std::byte> block_;
  std::shared_ptr<const std::vector<HitLabels::Column>> labels_;
};

}  // namespace hitstream::pixel
