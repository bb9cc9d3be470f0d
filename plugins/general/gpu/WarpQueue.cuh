#pragma once

#include "hitstream/kernel/Block.cuh"

namespace hitstream::pixel::general {

/// Gathers the items of a warp's lanes in shared memory, until there is one for each. The whole warp makes every call.
template <class Item>
class WarpQueue {
 public:
  using Storage = Item[2 * kWarpSize];

  HS_DEVICE_INLINE explicit WarpQueue(Item* storage) : items_(storage) {}

  HS_DEVICE_INLINE bool empty() const { return size_ == 0; }
  HS_DEVICE_INLINE bool full() const { return size_ >= kWarpSize; }

  /// It must not be full.
  HS_DEVICE_INLINE void push(bool has, const Item& item) {
    const unsigned ballot = __ballot_sync(kWholeWarp, has);
    if (has) items_[size_ + __popc(ballot & lanesBelow())] = item;
    size_ += __popc(ballot);
  }

  /// Says whether this lane got an item.
  HS_DEVICE_INLINE bool pop(Item& item) {
    const unsigned taken = min(size_, kWarpSize);
    size_ -= taken;
    __syncwarp();
    if (lane() < taken) item = items_[size_ + lane()];
    __syncwarp();
    return lane() < taken;
  }

 private:
  Item* items_;
  unsigned size_ = 0;
};

}  // namespace hitstream::pixel::general
