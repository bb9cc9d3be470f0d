#pragma once

// The kernels of the framework's tests. On a GPU one thread does what onHost does.

#include <cstdint>

#include "hitstream/kernel/Kernel.h"

namespace hitstream::test {

inline constexpr unsigned kTestThreads = 32;

/// Writes each value `times` times.
struct Repeat {
  static constexpr const char* kName = "Repeat";
  static constexpr unsigned kThreads = kTestThreads;

  Span<const std::uint32_t> values;
  List<std::uint32_t> copies;
  Room room;
  std::uint32_t times;

  HS_INLINE void onHost(const KernelContext& context) const {
    const std::uint32_t size = values.size() * times;
    if (size > room.size) {
      context.overflow(room, size);
      return;
    }
    for (std::uint32_t i = 0; i < size; ++i) copies[i] = values[i / times];
    copies.resize(size);
  }
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// The first weight, plus the sum of the values times the last weight.
struct Weigh {
  static constexpr const char* kName = "Weigh";
  static constexpr unsigned kThreads = kTestThreads;

  List<std::uint32_t> values;
  Span<const std::uint32_t> weights;
  Span<std::uint64_t> total;

  HS_INLINE void onHost(const KernelContext& /*context*/) const {
    total[0] = weights[0];
    for (const std::uint64_t value : values) total[0] += value * weights[weights.size() - 1];
  }
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// Adds twice its input to `sum`.
struct AddTwice {
  static constexpr const char* kName = "AddTwice";
  static constexpr unsigned kThreads = kTestThreads;

  Span<const std::uint64_t> input;
  Span<std::uint64_t> sum;

  HS_INLINE void onHost(const KernelContext& /*context*/) const { sum[0] += 2 * input[0]; }
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// Keeps a stream of a GPU busy.
struct Spin {
  static constexpr const char* kName = "Spin";
  static constexpr unsigned kThreads = kTestThreads;

  Span<const std::uint32_t> milliseconds;

  void onHost(const KernelContext& /*context*/) const {}
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// Faults: on a GPU by writing to `nowhere`, elsewhere by an exception.
struct Crash {
  static constexpr const char* kName = "Crash";
  static constexpr unsigned kThreads = kTestThreads;

  Span<std::uint32_t> nowhere;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::test
