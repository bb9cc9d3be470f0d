#pragma once

#include <cstdint>

namespace hitstream {

/// The bytes that this process could still fill: the least of what the machine, its cgroups and its limits allow.
std::uint64_t availableMemory();

/// The bytes of input that a source may hold, by its parameter `preloadLimit`. -N is an Nth of half of what is
/// available, and -1 shares that among the ranks of the machine, which preload at once.
std::uint64_t preloadLimit(std::int64_t parameter, unsigned ranksOnMachine);

}  // namespace hitstream
