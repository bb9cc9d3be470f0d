#include "hitstream/base/Checksum.h"

#include <zlib.h>

namespace hitstream {

std::uint32_t checksumOf(std::span<const std::byte> bytes, std::uint32_t before) {
  // Given a null pointer, zlib would start anew.
  if (bytes.empty()) return before;
  return static_cast<std::uint32_t>(crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace hitstream
