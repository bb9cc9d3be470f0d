#include "hitstream/base/ByteReader.h"

#include "hitstream/base/Error.h"

namespace hitstream {

ByteReader::ByteReader(std::string name, std::span<const std::byte> bytes) : name_(std::move(name)), bytes_(bytes) {}

std::span<const std::byte> ByteReader::take(std::size_t size, std::string_view what) {
  if (size > remaining()) {
    fail(fmt::format("the file is too short: {} needs {} bytes at offset {}, but only {} are left", what, size, offset_,
                     remaining()));
  }
  const auto field = bytes_.subspan(offset_, size);
  offset_ += size;
  return field;
}

void ByteReader::fail(std::string_view cause) const { throw InputError("{}: {}", name_, cause); }

}  // namespace hitstream
