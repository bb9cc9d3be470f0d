#include "Preloaded.h"

#include <algorithm>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"

namespace hitstream::pixel {

std::unique_ptr<Preloaded> Preloaded::load(RawInput& input, const EventSelection& selection, std::uint64_t limit) {
  auto loaded = std::make_unique<Preloaded>();
  const bool fits = selection.sharded() ? loaded->loadShard(input, selection, limit) : loaded->loadAll(input, limit);
  if (!fits) return nullptr;
  if (!input.fault().empty()) throw InputError(input.fault());
  return loaded;
}

bool Preloaded::loadAll(RawInput& input, std::uint64_t limit) {
  if (input.storedBytes() > limit) return false;
  if (input.isOnePlainFile()) {
    entries_ = file_.emplace(input.name()).events().size();
    bytes_ = fileBytes().size();
    return true;
  }
  constexpr std::uint64_t kAll = std::numeric_limits<std::int64_t>::max();
  while (std::optional<HeldEvent> held = input.read(entries_, kAll)) {
    keep(std::move(*held));
    ++entries_;
    if (bytes_ > limit) return false;
  }
  return true;
}

bool Preloaded::loadShard(RawInput& input, const EventSelection& selection, std::uint64_t limit) {
  entries_ = input.extent().value_or(InputExtent{}).events;
  const std::optional<EventList>& list = selection.list();
  const std::uint64_t distinct = std::min(selection.size({}).value_or(0), list ? list->size() : entries_);
  if (distinct > limit / sizeof(RawEvent)) return false;
  for (std::uint64_t index = 0; index < distinct; ++index) {
    shard_.push_back((selection.number(index) - 1) % entries_);
  }
  std::ranges::sort(shard_);
  shard_.erase(std::ranges::unique(shard_).begin(), shard_.end());
  // An estimate, which spares reading up to the limit.
  if (input.storedBytes() / entries_ * shard_.size() > limit) return false;
  for (std::size_t i = 0, rowEnd = 0; i < shard_.size(); ++i) {
    while (rowEnd < shard_.size() && (rowEnd <= i || shard_[rowEnd] == shard_[rowEnd - 1] + 1)) ++rowEnd;
    std::optional<HeldEvent> held = input.read(shard_[i], rowEnd - i);
    if (!held) throw InputError(input.fault());
    keep(std::move(*held));
    if (bytes_ > limit) return false;
  }
  return true;
}

void Preloaded::keep(HeldEvent held) {
  events_.push_back(held.event);
  bytes_ += held.event.bytes().size() + sizeof(RawEvent);
  if (blocks_.empty() || blocks_.back() != held.memory) blocks_.push_back(std::move(held.memory));
}

const RawEvent& Preloaded::event(std::uint64_t entry) const {
  if (shard_.empty()) return events()[entry];
  return events_[static_cast<std::size_t>(std::ranges::lower_bound(shard_, entry) - shard_.begin())];
}

std::optional<InputIdentity> Preloaded::identity() const {
  if (!file_) return std::nullopt;
  SizeDigest sizes;
  for (const RawEvent& each : events()) sizes.add(each.bytes().size());
  return InputIdentity{entries_, checksumOf(events().front().bytes()), sizes.value()};
}

std::span<const std::byte> Preloaded::fileBytes() const {
  if (!file_) return {};
  return {events().front().bytes().data(), std::to_address(events().back().bytes().end())};
}

bool Preloaded::holdsOnlyZeros() const {
  return !events().empty() && std::ranges::none_of(events(), &RawEvent::hasFragments);
}

}  // namespace hitstream::pixel
