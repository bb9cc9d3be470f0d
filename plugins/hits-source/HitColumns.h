#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hitstream/framework/Step.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/HitReader.h"

namespace hitstream::pixel {

/// The products of an event in one block, laid out as the device takes them.
class HitColumns {
 public:
  HitColumns(const HitReader::Event& event, const Geometry& geometry);

  static std::size_t bytesFor(std::size_t hits);

  std::uint64_t number() const { return number_; }
  /// Counts the hits of an event that had too many to be kept, too. Such an event cannot be uploaded.
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return block_.size(); }

  std::pair<Hits, Clusters> upload(Step& step) const;

 private:
  std::uint64_t number_;
  std::size_t size_;
  std::vector<std::byte> block_;
};

}  // namespace hitstream::pixel
