#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hitstream {

static_assert(std::endian::native == std::endian::little, "the binary files are little endian");

/// The value stored at `address`, which need not be aligned.
template <class T>
T loadUnaligned(const std::byte* address) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

/// Reads the fields of a binary file in order. `what` names a field for the InputError thrown if the file ends in it.
class ByteReader {
 public:
  /// `name` starts every message. `bytes` must outlive the reader.
  ByteReader(std::string name, std::span<const std::byte> bytes);

  std::size_t offset() const { return offset_; }
  std::size_t remaining() const { return bytes_.size() - offset_; }

  std::span<const std::byte> take(std::size_t size, std::string_view what);

  template <class T>
  T read(std::string_view what) {
    return loadUnaligned<T>(take(sizeof(T), what).data());
  }

  template <class T>
  std::vector<T> readArray(std::size_t count, std::string_view what) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto source = take(count * sizeof(T), what);
    std::vector<T> values(count);
    if (count != 0) std::memcpy(values.data(), source.data(), source.size());
    return values;
  }

  /// Throws an InputError that names the file.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string name_;
  std::span<const std::byte> bytes_;
  std::size_t offset_ = 0;
};

}  // namespace hitstream
