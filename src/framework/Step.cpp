#include "hitstream/framework/Step.h"

#include <algorithm>

namespace hitstream {

Step::Step(BatchResources& resources, unsigned slot, unsigned products) : Recorder(resources), slot_(slot) {
  for (unsigned i = 0; i < products; ++i) products_.emplace_back(nullptr, nullptr);
}

void Step::assign(const EventId& event) {
  event_ = event;
  rooms_.fill(0);
}

void Step::clear() {
  for (Boxed& product : products_) product.reset();
  conditions_.clear();
}

const void* Step::store(const Port& output, Boxed product) {
  if (has(output)) throw Error("the output '{}' was put twice", output.name);
  return (products_[output.index] = std::move(product)).get();
}

Room Step::room(const Capacity& capacity, std::uint64_t estimate) {
  const CapacityInfo& info = capacity.info();
  std::uint32_t& size = rooms_[info.id];
  size = static_cast<std::uint32_t>(std::min<std::uint64_t>(std::max<std::uint64_t>(size, estimate), info.limit));
  return {size, info.id};
}

void Step::grow(const CapacityInfo& capacity, std::uint32_t needed) {
  std::uint32_t& size = rooms_[capacity.id];
  if (needed > capacity.limit || size >= capacity.limit) {
    throw EventRefused("it has more than {} {}, the limit that '{}' sets", capacity.limit, capacity.what,
                       capacity.parameter);
  }
  // A kernel may stop counting once it is out of room, so `needed` is only a lower bound.
  const std::uint64_t larger = std::max<std::uint64_t>(needed, 2 * std::uint64_t{size} + 1);
  size = static_cast<std::uint32_t>(std::min<std::uint64_t>(larger, capacity.limit));
}

}  // namespace hitstream
