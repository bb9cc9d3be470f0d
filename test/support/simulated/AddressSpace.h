#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "hitstream/device/Driver.h"

namespace hitstream::simulated {

struct Allocation {
  std::span<std::byte> bytes;
  Memory kind;
  int device;
  bool freed = false;
};

/// The memory of the simulated devices. No address is used twice and freed pages cannot be touched, so a stale
/// pointer is always recognised.
class AddressSpace {
 public:
  AddressSpace() = default;
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;
  ~AddressSpace();

  /// Null if the host has no more.
  void* allocate(Memory kind, int device, std::size_t bytes);
  static void release(Allocation& allocation);

  /// The allocation, freed or not, that holds `address`; or null.
  Allocation* find(const void* address);

 private:
  std::byte* reserve(std::size_t bytes);

  std::map<const void*, Allocation> allocations_;
  std::vector<std::span<std::byte>> reserved_;
};

}  // namespace hitstream::simulated
