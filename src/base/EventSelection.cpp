#include "hitstream/base/EventSelection.h"

#include <algorithm>
#include <charconv>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace {

bool parseWhole(std::string_view text, std::uint32_t& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

/// How many numbers of the list are at most `last`.
std::uint64_t countUpTo(const EventList& list, std::uint64_t last) {
  std::uint64_t low = 0;
  for (std::uint64_t high = list.size(); low < high;) {
    const std::uint64_t middle = low + (high - low) / 2;
    if (list[middle] <= last) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

EventSelection::EventSelection(const std::string& list, std::uint64_t skip, const std::string& shard,
                               std::int64_t jobEvents)
    : skip_(skip) {
  if (!list.empty()) list_.emplace(list, 0);
  if (jobEvents >= 0) jobEvents_ = jobEvents;
  if (shard.empty()) return;
  const std::string_view text = shard;
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos || !parseWhole(text.substr(0, slash), shard_) ||
      !parseWhole(text.substr(slash + 1), shards_) || shard_ >= shards_) {
    throw InputError("the shard '{}' is not of the form i/n, with i from 0 to n - 1", shard);
  }
}

std::uint64_t EventSelection::candidates(InputExtent input) const {
  if (!list_) return input.events;
  return input.cut ? countUpTo(*list_, input.events) : list_->size();
}

std::uint64_t EventSelection::remaining(InputExtent input) const {
  const std::uint64_t all = candidates(input);
  return all - std::min(all, skip_);
}

void EventSelection::split(InputExtent input) {
  if (!sharded()) return;
  const std::uint64_t onePass = remaining(input);
  const bool endsEarly = onePass == 0 || (input.cut && goesBeyond(input.events));
  const std::uint64_t total = endsEarly ? onePass : jobEvents_.value_or(onePass);
  // floor(total * shard / shards), without overflow.
  const auto start = [&](std::uint64_t shard) { return total / shards_ * shard + total % shards_ * shard / shards_; };
  first_ = start(shard_);
  count_ = start(shard_ + std::uint64_t{1}) - first_;
}

std::optional<std::uint64_t> EventSelection::size(std::optional<InputExtent> input) const {
  if (sharded()) return count_;
  if (!input && !list_) return std::nullopt;
  return remaining(input.value_or(InputExtent{}));
}

std::uint64_t EventSelection::number(std::uint64_t index) const {
  return list_ ? (*list_)[place(index) % list_->size()] : place(index) + 1;
}

bool EventSelection::goesBeyond(std::uint64_t events) const {
  const std::uint64_t before = candidates({events, true});
  if (list_ && before == list_->size()) return false;
  return !jobEvents_ || skip_ + *jobEvents_ > before;
}

}  // namespace hitstream
