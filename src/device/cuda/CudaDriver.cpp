#include <cuda_runtime_api.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/device/detail/CachingAllocator.h"
#include "hitstream/device/detail/Deliver.h"

namespace hitstream {
namespace {

/// Whether a kernel has failed, which poisons the context and surfaces in whatever call comes next.
bool isAsynchronousFault(cudaError_t status) {
  switch (status) {
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
      return true;
    default:
      return false;
  }
}

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  const auto message =
      fmt::format("{} failed with {} ({})", call, cudaGetErrorName(status), cudaGetErrorString(status));
  if (isAsynchronousFault(status)) throw DeviceFault(message);
  // Loading a kernel at its first use takes device memory, and so does a graph.
  if (status != cudaErrorMemoryAllocation) throw Error(message);
  static_cast<void>(cudaGetLastError());
  throw OutOfMemory(message);
}

/// Whether a query says "finished".
bool ready(cudaError_t status, const char* call) {
  if (status != cudaErrorNotReady) check(status, call);
  return status == cudaSuccess;
}

cudaStream_t native(DriverStream* stream) { return reinterpret_cast<cudaStream_t>(stream); }
cudaEvent_t native(DriverEvent* event) { return reinterpret_cast<cudaEvent_t>(event); }
cudaGraphExec_t native(DriverGraph* graph) { return reinterpret_cast<cudaGraphExec_t>(graph); }

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int ordinal) : ordinal_(ordinal) {
    enter();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
    name_ = fmt::format("GPU {} ({})", ordinal, properties.name);
    cudaFuncAttributes attributes{};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, kernelInfo<Deliver>().deviceEntry);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
      static_cast<void>(cudaGetLastError());
      throw InputError("this build has no code for {}, which is sm_{}{}", name_, properties.major, properties.minor);
    }
    check(status, "cudaFuncGetAttributes");
  }

  std::string name() const override { return name_; }
  Backend backend() const override { return Backend::Cuda; }
  bool isHost() const override { return false; }

  void* allocate(Memory kind, std::size_t bytes) override {
    enter();
    void* address = nullptr;
    const cudaError_t status =
        kind == Memory::Device ? cudaMalloc(&address, bytes) : cudaHostAlloc(&address, bytes, cudaHostAllocMapped);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());
      return nullptr;
    }
    check(status, kind == Memory::Device ? "cudaMalloc" : "cudaHostAlloc");
    return address;
  }

  void release(Memory kind, void* address) override {
    enter();
    // Freeing usually waits by itself, but CUDA does not promise that.
    const cudaError_t waited = cudaDeviceSynchronize();
    check(kind == Memory::Device ? cudaFree(address) : cudaFreeHost(address),
          kind == Memory::Device ? "cudaFree" : "cudaFreeHost");
    check(waited, "cudaDeviceSynchronize");
  }

  bool pin(std::span<const std::byte> bytes) override {
    enter();
    const cudaError_t status =
        cudaHostRegister(const_cast<std::byte*>(bytes.data()), bytes.size(), cudaHostRegisterPortable);
    if (isAsynchronousFault(status)) check(status, "cudaHostRegister");
    if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
    return status == cudaSuccess;
  }

  void unpin(std::span<const std::byte> bytes) override {
    enter();
    check(cudaHostUnregister(const_cast<std::byte*>(bytes.data())), "cudaHostUnregister");
  }

  std::size_t freeMemory() override {
    enter();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return free;
  }

  DriverStream* createStream() override {
    enter();
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    return reinterpret_cast<DriverStream*>(stream);
  }

  void destroyStream(DriverStream* stream) override {
    enter();
    check(cudaStreamDestroy(native(stream)), "cudaStreamDestroy");
  }

  bool idle(DriverStream* stream) override {
    enter();
    return ready(cudaStreamQuery(native(stream)), "cudaStreamQuery");
  }

  void synchronize(DriverStream* stream) override {
    enter();
    check(cudaStreamSynchronize(native(stream)), "cudaStreamSynchronize");
  }

  void* nativeStream(DriverStream* stream) override {
    enter();
    return stream;
  }

  DriverEvent* createEvent(bool timed) override {
    enter();
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
          "cudaEventCreateWithFlags");
    return reinterpret_cast<DriverEvent*>(event);
  }

  void destroyEvent(DriverEvent* event) override {
    enter();
    check(cudaEventDestroy(native(event)), "cudaEventDestroy");
  }

  void record(DriverEvent* event, DriverStream* stream) override {
    enter();
    check(cudaEventRecord(native(event), native(stream)), "cudaEventRecord");
  }

  bool complete(DriverEvent* event) override {
    enter();
    return ready(cudaEventQuery(native(event)), "cudaEventQuery");
  }

  void wait(DriverStream* stream, DriverEvent* event) override {
    enter();
    check(cudaStreamWaitEvent(native(stream), native(event)), "cudaStreamWaitEvent");
  }

  double secondsBetween(DriverEvent* first, DriverEvent* second) override {
    enter();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, native(first), native(second)), "cudaEventElapsedTime");
    return milliseconds * 1e-3;
  }

  void upload(DriverStream* stream, void* destination, const void* source, std::size_t bytes) override {
    enter();
    check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyHostToDevice, native(stream)), "cudaMemcpyAsync");
  }

  void download(DriverStream* stream, void* destination, const void* source, std::size_t bytes) override {
    enter();
    check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, native(stream)), "cudaMemcpyAsync");
  }

  void fill(DriverStream* stream, void* destination, std::byte value, std::size_t bytes) override {
    enter();
    check(cudaMemsetAsync(destination, std::to_integer<int>(value), bytes, native(stream)), "cudaMemsetAsync");
  }

  void launch(DriverStream* stream, const Launch& launch) override {
    enter();
    prepare(*launch.kernel);
    const void* calls = launch.calls;
    std::array<void*, 1> arguments{static_cast<void*>(&calls)};
    check(cudaLaunchKernel(launch.kernel->deviceEntry, dim3(launch.blocks, launch.events), dim3(launch.kernel->threads),
                           arguments.data(), 0, native(stream)),
          "cudaLaunchKernel");
  }

  DriverGraph* createGraph(std::span<const Launch> launches) override {
    enter();
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0), "cudaGraphCreate");
    std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, cudaGraphDestroy);
    // A smaller number is a higher priority.
    int priority = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&priority, &highest), "cudaDeviceGetStreamPriorityRange");
    cudaGraphNode_t last = nullptr;
    for (const Launch& launch : launches) {
      prepare(*launch.kernel);
      const void* calls = launch.calls;
      std::array<void*, 1> arguments{static_cast<void*>(&calls)};
      cudaKernelNodeParams node{};
      node.func = const_cast<void*>(launch.kernel->deviceEntry);
      node.gridDim = dim3(launch.blocks, launch.events);
      node.blockDim = dim3(launch.kernel->threads);
      node.kernelParams = arguments.data();
      cudaGraphNode_t previous = last;
      check(cudaGraphAddKernelNode(&last, graph, &previous, previous != nullptr ? 1 : 0, &node),
            "cudaGraphAddKernelNode");
      cudaKernelNodeAttrValue value{};
      value.priority = priority;
      if (launch.kernel->givesWay && priority > highest) --priority;
      check(cudaGraphKernelNodeSetAttribute(last, cudaKernelNodeAttributePriority, &value),
            "cudaGraphKernelNodeSetAttribute");
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph, cudaGraphInstantiateFlagUseNodePriority),
          "cudaGraphInstantiateWithFlags");
    check(cudaGraphDestroy(owner.release()), "cudaGraphDestroy");
    return reinterpret_cast<DriverGraph*>(executable);
  }

  void destroyGraph(DriverGraph* graph) override {
    enter();
    check(cudaGraphExecDestroy(native(graph)), "cudaGraphExecDestroy");
  }

  void launchGraph(DriverStream* stream, DriverGraph* graph) override {
    enter();
    check(cudaGraphLaunch(native(graph), native(stream)), "cudaGraphLaunch");
  }

 private:
  void enter() const { check(cudaSetDevice(ordinal_), "cudaSetDevice"); }

  /// Gives every kernel the same split between shared memory and cache. A multiprocessor must empty before it changes
  /// the split, which would keep the kernels of different events apart.
  void prepare(const KernelInfo& kernel) {
    constexpr int kSharedPercent = 70;
    const std::scoped_lock lock(mutex_);
    if (prepared_.contains(&kernel)) return;
    check(cudaFuncSetAttribute(kernel.deviceEntry, cudaFuncAttributePreferredSharedMemoryCarveout, kSharedPercent),
          "cudaFuncSetAttribute");
    prepared_.insert(&kernel);
  }

  int ordinal_;
  std::string name_;
  std::mutex mutex_;
  std::set<const KernelInfo*> prepared_;
};

}  // namespace

GpuSurvey surveyGpus() {
  // By default streams share 8 hardware queues, where each waits behind the others. Under MPS the clients share
  // the queues, so that more for one would leave room for fewer clients.
  const char* mps = std::getenv("CUDA_MPS_PIPE_DIRECTORY");
  const std::filesystem::path control = std::filesystem::path(mps != nullptr ? mps : "/tmp/nvidia-mps") / "control";
  if (std::error_code ignored; !std::filesystem::exists(control, ignored))
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);

  GpuSurvey survey;
  int version = 0;
  check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
  survey.driverInstalled = version != 0;
  if (!survey.driverInstalled) {
    survey.problem = "this machine has no CUDA driver";
  } else if (const cudaError_t status = cudaGetDeviceCount(&survey.count); status != cudaSuccess) {
    survey.count = 0;
    survey.problem =
        fmt::format("cudaGetDeviceCount failed with {} ({})", cudaGetErrorName(status), cudaGetErrorString(status));
  } else if (survey.count == 0) {
    survey.problem = "the CUDA driver sees no GPU";
  }
  for (int ordinal = 0; ordinal < survey.count; ++ordinal) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess) continue;
    survey.fingerprint += checksumOf(std::as_bytes(std::span(properties.uuid.bytes)));
  }
  return survey;
}

std::unique_ptr<Driver> makeCudaDriver(int ordinal) { return std::make_unique<CudaDriver>(ordinal); }

}  // namespace hitstream
