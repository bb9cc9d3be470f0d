#include "framework/Kernels.h"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::test {
namespace {

__device__ bool leads() { return blockIdx.x == 0 && threadIdx.x == 0; }

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace

__device__ void Repeat::onDevice(const KernelContext& context) const {
  if (leads()) onHost(context);
}

__device__ void Weigh::onDevice(const KernelContext& context) const {
  if (leads()) onHost(context);
}

__device__ void AddTwice::onDevice(const KernelContext& context) const {
  if (leads()) onHost(context);
}

__device__ void Spin::onDevice(const KernelContext& /*context*/) const {
  if (!leads()) return;
  const std::uint64_t end = nanoseconds() + std::uint64_t{1000000} * milliseconds[0];
  while (nanoseconds() < end) __nanosleep(1000);
}

__device__ void Crash::onDevice(const KernelContext& /*context*/) const { nowhere[threadIdx.x] = 1; }

}  // namespace hitstream::test

HITSTREAM_DEVICE_KERNEL(hitstream::test::Repeat)
HITSTREAM_DEVICE_KERNEL(hitstream::test::Weigh)
HITSTREAM_DEVICE_KERNEL(hitstream::test::AddTwice)
HITSTREAM_DEVICE_KERNEL(hitstream::test::Spin)
HITSTREAM_DEVICE_KERNEL(hitstream::test::Crash)
