#pragma once

// What a kernel is: a trivially copyable structure of arguments, with a name and one or two traversals.
//
//   struct Scale {
//     static constexpr const char* kName = "Scale";
//     static constexpr unsigned kThreads = 256;              // of a block; only with onDevice
//     List<float> values;
//     void onHost(const KernelContext&) const;               // runs once, for the whole event
//     HS_DEVICE void onDevice(const KernelContext&) const;   // runs in every thread; see kernel/Entry.cuh
//   };
//
// blockIdx.x and gridDim.x belong to the event. The y axis belongs to the framework, which uses it for batches.
//
// A kernel with so many blocks that it fills the GPU can set `static constexpr bool kGivesWay = true`. In a graph, the
// kernels after it then have a higher priority, so that those of earlier events do not queue behind its blocks.
//
// An event that has a launch to itself leaves most of the GPU idle, so it can afford more threads than one in a batch.
// It then gets `kSpreadAlone` times the blocks, if the kernel sets that. The kernel can also name `using Alone =
// Wider`, which derives from it, adds no data, and runs in its place.
//
// With `kClusterBlocks`, so many blocks run at once and can wait for each other; see kernel/Cluster.cuh.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hitstream/kernel/Portable.h"
#include "hitstream/kernel/Views.h"

namespace hitstream {

/// How many growable capacities the modules of one job can declare.
inline constexpr unsigned kMaxCapacities = 62;

/// The size that a growable buffer has in this attempt at an event.
struct Room {
  std::uint32_t size;
  std::uint32_t id;
};

/// What the kernels of one event tell the host. It starts as zeros.
struct EventStatus {
  std::uint32_t overflowed;              ///< the number of the launch that ran out of room, from 1
  std::uint32_t finishedBlocks;          ///< of the kernel that delivers the results
  std::uint32_t needed[kMaxCapacities];  ///< by Room::id
};

struct KernelContext {
  EventStatus* status;
  std::uint32_t launchNumber;

  /// Asks for the event to be redone with at least `needed` elements in `room`. Later kernels then do nothing. The
  /// caller must still not write beyond room.size.
  HS_INLINE void overflow(Room room, std::uint32_t needed) const {
#ifdef __CUDA_ARCH__
    atomicMax(&status->needed[room.id], needed);
    atomicExch(&status->overflowed, launchNumber);
#else
    if (needed > status->needed[room.id]) status->needed[room.id] = needed;
    status->overflowed = launchNumber;
#endif
  }

  /// Whether an earlier kernel ran out of room. The answer does not change while a kernel runs.
  HS_INLINE bool abandoned() const {
    const std::uint32_t overflowed = detail::inGlobalMemory(status)->overflowed;
    return overflowed != 0 && overflowed < launchNumber;
  }
};

/// The arguments of one launch for one event, as they lie in device memory.
template <class K>
struct alignas(16) KernelCall {
  KernelContext context;
  K kernel;
};

/// A kernel with its type erased. Both entries take the address of a KernelCall; the device's takes an array of them.
struct KernelInfo {
  const char* name;
  std::uint32_t callSize;
  std::uint32_t threads;
  void (*hostEntry)(const void* call);
  const void* deviceEntry;
  /// See kGivesWay.
  bool givesWay = false;
  /// What runs in its place when only one event is launched, if anything. See Alone and kSpreadAlone.
  const KernelInfo* alone = nullptr;
  /// The factor on the blocks that the module asked for.
  std::uint32_t spread = 1;
};

template <class K>
concept HostKernel = requires(const K kernel, const KernelContext context) { kernel.onHost(context); };

template <class K>
concept DeviceKernel = requires { K::kThreads; };

/// Defined by HITSTREAM_DEVICE_KERNEL in the kernel's .cu file.
template <class K>
const void* deviceEntry();

namespace detail {

template <class K>
KernelInfo describe() {
  static_assert(std::is_trivially_copyable_v<K>, "a kernel's arguments are copied to the device as bytes");
  static_assert(alignof(K) <= 16);
  static_assert(HostKernel<K> || DeviceKernel<K>, "a kernel needs onHost, or kThreads and onDevice");
  KernelInfo made{K::kName, sizeof(KernelCall<K>), 1, nullptr, nullptr};
  if constexpr (HostKernel<K>) {
    made.hostEntry = [](const void* address) {
      const auto& call = *static_cast<const KernelCall<K>*>(address);
      if (!call.context.abandoned()) call.kernel.onHost(call.context);
    };
  }
  if constexpr (DeviceKernel<K>) {
    made.threads = K::kThreads;
    if constexpr (requires { K::kGivesWay; }) made.givesWay = K::kGivesWay;
    if constexpr (HITSTREAM_WITH_CUDA) made.deviceEntry = deviceEntry<K>();
  }
  return made;
}

template <class K>
KernelInfo describeAlone() {
  KernelInfo made = describe<K>();
  if constexpr (requires { typename K::Alone; }) {
    static_assert(std::is_base_of_v<K, typename K::Alone> && sizeof(K) == sizeof(typename K::Alone));
    made = describe<typename K::Alone>();
  }
  if constexpr (requires { K::kSpreadAlone; }) made.spread = K::kSpreadAlone;
  return made;
}

}  // namespace detail

template <class K>
const KernelInfo& kernelInfo() {
  static const KernelInfo info = [] {
    KernelInfo made = detail::describe<K>();
    if constexpr (requires { typename K::Alone; } || requires { K::kSpreadAlone; }) {
      static const KernelInfo alone = detail::describeAlone<K>();
      made.alone = &alone;
    }
    return made;
  }();
  return info;
}

}  // namespace hitstream
