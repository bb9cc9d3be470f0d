#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "RawInput.h"

namespace hitstream::pixel {

/// An input held in memory: all of it, or the events of one shard.
class Preloaded {
 public:
  /// Null if that takes more than `limit` bytes. A damaged input throws InputError.
  static std::unique_ptr<Preloaded> load(RawInput& input, const EventSelection& selection, std::uint64_t limit);

  /// Of the whole input.
  std::uint64_t entries() const { return entries_; }
  const RawEvent& event(std::uint64_t entry) const;
  /// Of the whole input, if it was read as one plain file and so not through RawInput.
  std::optional<InputIdentity> identity() const;
  bool holdsOnlyZeros() const;
  std::uint64_t meanEventBytes() const { return bytes_ / std::max<std::size_t>(1, events().size()); }
  /// The events that were read as one plain file, and so not into blocks.
  std::span<const std::byte> fileBytes() const;

 private:
  const std::vector<RawEvent>& events() const { return file_ ? file_->events() : events_; }
  bool loadAll(RawInput& input, std::uint64_t limit);
  bool loadShard(RawInput& input, const EventSelection& selection, std::uint64_t limit);
  void keep(HeldEvent held);

  std::uint64_t entries_ = 0;
  std::optional<RawFile> file_;
  std::vector<RawEvent> events_;
  std::vector<std::shared_ptr<const std::byte>> blocks_;
  std::uint64_t bytes_ = 0;
  /// The entries of a shard's events, ascending.
  std::vector<std::uint64_t> shard_;
};

}  // namespace hitstream::pixel
