#include "support/simulated/AddressSpace.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace hitstream::simulated {
namespace {

/// Fresh memory starts with this much junk, so that nothing can rely on zeros. All of it would take too long.
constexpr std::size_t kJunkBytes = std::size_t{16} << 10;
constexpr int kJunk = 0xa5;
constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Among a kernel's arguments, a 32-bit size and the stale padding after it can read as an address whose lower half
/// is small. Such addresses are not handed out, except in allocations too large to avoid them.
bool resemblesSize(const std::byte* start, std::size_t bytes) {
  constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 24;
  constexpr std::uint64_t kHalfWord = std::uint64_t{1} << 32;
  const std::uint64_t lower = reinterpret_cast<std::uintptr_t>(start) % kHalfWord;
  return bytes < kHalfWord / 4 && (lower < kLargestSize || lower + bytes > kHalfWord);
}

}  // namespace

AddressSpace::~AddressSpace() {
  for (const auto range : reserved_) munmap(range.data(), range.size());
}

std::byte* AddressSpace::reserve(std::size_t bytes) {
  while (true) {
    void* start = mmap(nullptr, bytes, PROT_NONE, kPrivate, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    const auto range = reserved_.emplace_back(static_cast<std::byte*>(start), bytes);
    if (!resemblesSize(range.data(), bytes)) return range.data();
  }
}

void* AddressSpace::allocate(Memory kind, int device, std::size_t bytes) {
  // The page after the end stays out of reach.
  const std::size_t guarded = bytes + static_cast<std::size_t>(getpagesize());
  std::byte* start = guarded > bytes ? reserve(guarded) : nullptr;
  if (start == nullptr || mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) return nullptr;
  std::memset(start, kJunk, std::min(bytes, kJunkBytes));
  allocations_.emplace(start, Allocation{{start, bytes}, kind, device});
  return start;
}

void AddressSpace::release(Allocation& allocation) {
  allocation.freed = true;
  const auto bytes = allocation.bytes;
  if (madvise(bytes.data(), bytes.size(), MADV_DONTNEED) != 0 || mprotect(bytes.data(), bytes.size(), PROT_NONE) != 0) {
    throw Error("cannot give {} bytes of simulated memory back", bytes.size());
  }
}

Allocation* AddressSpace::find(const void* address) {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  Allocation& allocation = (--after)->second;
  return std::less<>()(address, allocation.bytes.data() + allocation.bytes.size()) ? &allocation : nullptr;
}

}  // namespace hitstream::simulated
