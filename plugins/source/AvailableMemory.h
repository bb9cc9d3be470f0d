#pragma once

#include <cstdint>

namespace hitstream::pixel {

/// The bytes that this process could still fill: the least of what the machine, its cgroups and its limits allow.
std::uint64_t availableMemory();

}  // namespace hitstream::pixel
