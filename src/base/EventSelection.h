#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "hitstream/base/EventList.h"

namespace hitstream {

/// How many events an input holds.
struct InputExtent {
  std::uint64_t events = 0;
  /// Whether damage follows them. Such an input is not repeated.
  bool cut = false;
};

/// Which events of an input a process takes: those of a list or all, less the first few, and of these one shard.
/// It is the arithmetic of EventChoice. An *index* counts the events that it takes, from 0.
class EventSelection {
 public:
  EventSelection() = default;
  /// `list` and `shard` ("i/n") may be empty. `jobEvents` is the length of the whole job, or negative for one pass.
  /// Throws InputError.
  EventSelection(const std::string& list, std::uint64_t skip, const std::string& shard, std::int64_t jobEvents);

  const std::optional<EventList>& list() const { return list_; }
  std::uint64_t skipped() const { return skip_; }
  bool sharded() const { return shards_ != 0; }
  bool endsJob() const { return !sharded() || shard_ + 1 == shards_; }

  /// The same choice, with the events of its list under other numbers, which must be in the same order.
  EventSelection relisted(EventList list) const {
    EventSelection same = *this;
    same.list_ = std::move(list);
    return same;
  }

  /// Fixes the bounds of the shard. A sharded selection needs that before any of the calls below.
  void split(InputExtent input);

  /// The events of one pass, if they are known.
  std::optional<std::uint64_t> size(std::optional<InputExtent> input) const;
  /// The index in the list, or else the position in the input. It goes on counting beyond one pass, but a shard repeats
  /// itself. size() must not be 0.
  std::uint64_t place(std::uint64_t index) const { return skip_ + (sharded() ? first_ + index % count_ : index); }
  /// The event's number, in an input whose events count from 1.
  std::uint64_t number(std::uint64_t index) const;
  /// Whether the whole job would go on after the first `events` of such an input.
  bool goesBeyond(std::uint64_t events) const;
  /// Whether the skipped events are all that there are.
  bool skipsAll(InputExtent input) const { return skip_ != 0 && skip_ >= candidates(input); }

 private:
  std::uint64_t candidates(InputExtent input) const;
  std::uint64_t remaining(InputExtent input) const;

  std::optional<EventList> list_;
  std::uint64_t skip_ = 0;
  std::optional<std::uint64_t> jobEvents_;
  std::uint32_t shard_ = 0;
  std::uint32_t shards_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace hitstream
