#pragma once

// Updates of memory that the threads of one event share. They are atomic on a GPU, and plain on a CPU, where one
// thread does the whole event. Each returns the old value. They take 32-bit integers and Key64.

#include <cstdint>

#include "hitstream/kernel/Portable.h"

namespace hitstream::atomic {

/// The 64-bit type that CUDA's atomics take.
using Key64 = unsigned long long;

template <class T>
HS_INLINE T exchange(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&target, value);
#else
  const T old = target;
  target = value;
  return old;
#endif
}

template <class T>
HS_INLINE T add(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&target, value);
#else
  return exchange(target, target + value);
#endif
}

template <class T>
HS_INLINE T min(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicMin(&target, value);
#else
  return exchange(target, value < target ? value : target);
#endif
}

template <class T>
HS_INLINE T max(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicMax(&target, value);
#else
  return exchange(target, value > target ? value : target);
#endif
}

/// Stores `value` if the target is `expected`.
template <class T>
HS_INLINE T claim(T& target, T expected, T value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&target, expected, value);
#else
  return exchange(target, target == expected ? value : target);
#endif
}

/// Reads what another thread of the running kernel may have written.
template <class T>
HS_INLINE T load(const T& source) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(&source);
#else
  return source;
#endif
}

/// Joins the sets of a and b in a forest where no parent is above its child, so that a root is its set's lowest.
HS_INLINE void unite(std::uint32_t* parents, std::uint32_t a, std::uint32_t b) {
  while (a != b) {
    const std::uint32_t high = a > b ? a : b;
    b = a > b ? b : a;
    a = min(parents[high], b);
    if (a == high) return;
  }
}

}  // namespace hitstream::atomic
