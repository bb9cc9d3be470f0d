#pragma once

// Views of arrays that someone else owns. Products and conditions are structures of such columns. A structure that
// can be copied between host and device names them in a member `template <class F> void visit(F&& f)`.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "hitstream/kernel/Portable.h"

namespace hitstream {

namespace detail {
/// Lets the device compiler use global loads and atomics, since it cannot see where a stored pointer came from.
template <class T>
HS_INLINE T* inGlobalMemory(T* pointer) {
#ifdef __CUDA_ARCH__
  // With the intrinsic for this half, the compiler cancels the two and learns nothing.
  std::size_t address;
  asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return static_cast<T*>(__cvta_global_to_generic(address));
#else
  return pointer;
#endif
}
}  // namespace detail

/// An array whose size the host knows. On a GPU it lies in global memory.
template <class T>
class Span {
 public:
  using Element = T;

  Span() = default;
  HS_INLINE Span(T* data, std::uint32_t size) : data_(data), size_(size) {}

  template <class U>
    requires std::is_same_v<const U, T>
  HS_INLINE Span(Span<U> other) : data_(other.data()), size_(other.size()) {}

  HS_INLINE T* data() const { return detail::inGlobalMemory(data_); }
  HS_INLINE std::uint32_t size() const { return size_; }
  HS_INLINE T& operator[](std::uint32_t index) const { return data()[index]; }
  HS_INLINE T* begin() const { return data(); }
  HS_INLINE T* end() const { return data() + size_; }

  template <class F>
  void visit(F&& f) {
    f(*this);
  }

 private:
  T* data_ = nullptr;
  std::uint32_t size_ = 0;
};

template <class T>
Span<const T> viewOf(const std::vector<T>& values) {
  return {values.data(), static_cast<std::uint32_t>(values.size())};
}

/// An array whose size is found by a kernel and stays beside the data. The host knows only the capacity, until the
/// list is downloaded. Columns of one table share a counter.
template <class T>
class List {
 public:
  using Element = T;

  List() = default;
  HS_INLINE List(T* data, std::uint32_t* counter, std::uint32_t capacity)
      : data_(data), counter_(counter), capacity_(capacity) {}

  HS_INLINE T* data() const { return detail::inGlobalMemory(data_); }
  HS_INLINE std::uint32_t* counter() const { return detail::inGlobalMemory(counter_); }
  HS_INLINE std::uint32_t capacity() const { return capacity_; }
  HS_INLINE std::uint32_t size() const { return *counter(); }
  HS_INLINE void resize(std::uint32_t size) const { *counter() = size; }
  HS_INLINE T& operator[](std::uint32_t index) const { return data()[index]; }
  HS_INLINE T* begin() const { return data(); }
  HS_INLINE T* end() const { return data() + size(); }

  template <class F>
  void visit(F&& f) {
    f(*this);
  }

 private:
  T* data_ = nullptr;
  std::uint32_t* counter_ = nullptr;
  std::uint32_t capacity_ = 0;
};

}  // namespace hitstream
