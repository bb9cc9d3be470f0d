#include "HitQueue.h"

namespace hitstream::pixel {
namespace {
/// A dozen events at pile-up 50.
constexpr std::size_t kMostBytesAhead = std::size_t{8} << 20;
}  // namespace

void HitQueue::start(std::uint64_t first, std::uint64_t end, Fetch fetch) {
  items_.clear();
  bytesAhead_ = 0;
  ready_ = first_ = first;
  thread_.start([this, end, fetch = std::move(fetch)] { return run(end, fetch); });
}

bool HitQueue::run(std::uint64_t end, const Fetch& fetch) {
  for (std::uint64_t index = first_; index < end; ++index) {
    Item item = fetch(index, thread_.cancelled());
    if (!item.columns) break;
    auto lock = thread_.lock();
    bytesAhead_ += item.columns->bytes().size();
    items_.emplace(index, std::move(item));
    ready_ = index + 1;
    thread_.wait(lock, [this] { return bytesAhead_ < kMostBytesAhead; });
    if (thread_.cancelled()) return false;
  }
  return true;
}

Source::Supply HitQueue::supply() const {
  const bool ended = thread_.ended();
  return {ready_, ended};
}

EventId HitQueue::take(std::uint64_t index) {
  const auto lock = thread_.lock();
  const Item& item = items_.at(index);
  bytesAhead_ -= item.columns->bytes().size();
  thread_.wake();
  return item.id;
}

const HitColumns& HitQueue::columns(const EventId& id) const {
  const auto lock = thread_.lock();
  return *items_.at(first_ + id.ordinal).columns;
}

void HitQueue::retire(const EventId& id) {
  const auto lock = thread_.lock();
  items_.erase(first_ + id.ordinal);
}

}  // namespace hitstream::pixel
