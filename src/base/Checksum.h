#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hitstream {

/// The CRC-32 of `bytes`, or of them after others whose checksum was `before`.
std::uint32_t checksumOf(std::span<const std::byte> bytes, std::uint32_t before = 0);

}  // namespace hitstream
