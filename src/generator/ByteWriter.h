#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace hitstream::generator {

/// Builds a binary file field by field. The types written must have no padding.
class ByteWriter {
 public:
  template <class... T>
  void write(const T&... values) {
    (append(&values, 1), ...);
  }

  template <class T>
  void writeArray(const std::vector<T>& values) {
    append(values.data(), values.size());
  }

  void pad(std::size_t size) { bytes_.append(size, '\0'); }

  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void append(const T* values, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (count != 0) bytes_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
  }

  std::string bytes_;
};

}  // namespace hitstream::generator
