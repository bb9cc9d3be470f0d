#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "hitstream/kernel/Portable.h"

namespace hitstream::python {

/// A caller's column of numbers, on the host or on a device.
struct Array {
  enum class Kind : std::uint8_t { Signed, Unsigned, Real };

  /// Null for a column that is not given.
  const std::byte* data = nullptr;
  /// From row to row, in bytes.
  std::size_t stride = 0;
  Kind kind = Kind::Signed;
  /// 1, 2, 4 or 8, and of a real 4 or 8.
  std::uint8_t bytes = 0;

  HS_INLINE bool isGiven() const { return data != nullptr; }
  HS_INLINE bool isReal() const { return kind == Kind::Real; }
  Array from(std::size_t row) const { return {isGiven() ? data + row * stride : nullptr, stride, kind, bytes}; }

  HS_INLINE double real(std::size_t row) const {
    if (isReal()) return bytes == sizeof(float) ? load<float>(row) : load<double>(row);
    const std::uint64_t value = whole(row);
    return kind == Kind::Signed ? static_cast<double>(static_cast<std::int64_t>(value)) : static_cast<double>(value);
  }

  /// Those of the value as a double, or as an integer of 64 bits.
  HS_INLINE std::uint64_t bits(std::size_t row) const {
    if (!isReal()) return whole(row);
    const double value = real(row);
    std::uint64_t result = 0;
    memcpy(&result, &value, sizeof(value));
    return result;
  }

 private:
  template <class T>
  HS_INLINE T load(std::size_t row) const {
    return *reinterpret_cast<const T*>(data + row * stride);
  }

  HS_INLINE std::uint64_t whole(std::size_t row) const {
    if (bytes == 8) return load<std::uint64_t>(row);
    std::uint64_t value = 0;
    if (bytes == 4) value = load<std::uint32_t>(row);
    if (bytes == 2) value = load<std::uint16_t>(row);
    if (bytes == 1) value = load<std::uint8_t>(row);
    const std::uint64_t sign = kind == Kind::Signed ? std::uint64_t{1} << (8 * bytes - 1) : 0;
    return (value ^ sign) - sign;
  }
};

/// Whether `value` is a whole number from `low` to `high`, which lie within 64 bits.
HS_INLINE bool isWhole(double value, double low, double high) {
  return value >= low && value <= high && value == static_cast<double>(static_cast<std::int64_t>(value));
}

}  // namespace hitstream::python
