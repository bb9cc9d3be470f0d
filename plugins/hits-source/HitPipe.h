#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "HitInput.h"

namespace hitstream::pixel {

/// An input that is read only once, so its rows must come event by event, with ascending numbers.
class HitPipe {
 public:
  explicit HitPipe(HitInput& input) : input_(input) {}

  /// Waits for the next event, which is whole at the first row of another. Null at the end. Once `cancel` is set it
  /// throws ReadCancelled, and then has no more events.
  std::shared_ptr<const HitColumns> next(const std::atomic<bool>& cancel);

  /// Waits for the first event, which next() then gives. Returns its number of hits.
  std::size_t lookAhead(const std::atomic<bool>& cancel) {
    first_ = next(cancel);
    return first_ ? first_->size() : 0;
  }

  /// How many it has given.
  std::uint64_t events() const { return events_; }
  /// Whether those are all.
  bool sawEnd() const { return file_ == input_.paths().size(); }

 private:
  /// Reads a row. At the end of a table, gathering_ is nothing.
  void readRow();

  HitInput& input_;
  std::shared_ptr<const HitColumns> first_;
  std::size_t file_ = 0;
  std::unique_ptr<HitReader> reader_;
  /// The event of the last row.
  std::optional<std::uint64_t> gathering_;
  /// The last that was given.
  std::uint64_t given_ = 0;
  std::uint64_t events_ = 0;
  bool reading_ = false;
};

}  // namespace hitstream::pixel
