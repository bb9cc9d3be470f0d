#include "HitQueue.h"

#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {
namespace {
/// A dozen events at pile-up 50.
constexpr std::size_t kMostBytesAhead = std::size_t{8} << 20;
}  // namespace

void HitQueue::start(std::uint64_t first, std::uint64_t end, Fetch fetch) {
  items_.clear();
  bytesAhead_ = 0;
  ready_ = first_ = first;
  ended_ = false;
  thread_ = std::thread([this, end, fetch = std::move(fetch)] { run(end, fetch); });
}

void HitQueue::join() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    cancel_ = true;
  }
  wake_.notify_one();
  thread_.join();
  cancel_ = false;
}

void HitQueue::stop() {
  join();
  if (failure_) std::rethrow_exception(failure_);
}

void HitQueue::run(std::uint64_t end, const Fetch& fetch) {
  try {
    for (std::uint64_t index = first_; index < end; ++index) {
      Item item = fetch(index, cancel_);
      if (!item.columns) break;
      std::unique_lock lock(mutex_);
      bytesAhead_ += item.columns->bytes().size();
      items_.emplace(index, std::move(item));
      ready_ = index + 1;
      wake_.wait(lock, [this] { return cancel_ || bytesAhead_ < kMostBytesAhead; });
      if (cancel_) return;
    }
  } catch (const ReadCancelled&) {
    return;
  } catch (...) {
    failure_ = std::current_exception();
  }
  ended_ = true;
}

Source::Supply HitQueue::supply() const {
  const bool ended = ended_;
  return {ready_, ended};
}

EventId HitQueue::take(std::uint64_t index) {
  const std::scoped_lock lock(mutex_);
  const Item& item = items_.at(index);
  bytesAhead_ -= item.columns->bytes().size();
  wake_.notify_one();
  return item.id;
}

const HitColumns& HitQueue::columns(const EventId& id) const {
  const std::scoped_lock lock(mutex_);
  return *items_.at(first_ + id.ordinal).columns;
}

void HitQueue::retire(const EventId& id) {
  const std::scoped_lock lock(mutex_);
  items_.erase(first_ + id.ordinal);
}

}  // namespace hitstream::pixel
