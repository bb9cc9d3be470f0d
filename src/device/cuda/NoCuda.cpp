// What stands in for CudaDriver.cpp and Nvtx.cpp in a build made without nvcc.

#include <dlfcn.h>

#include "hitstream/base/Error.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/device/detail/Profiler.h"

namespace hitstream {
namespace {
constexpr const char* kProblem = "this build has no CUDA backend, because it was made without nvcc";
}  // namespace

GpuSurvey surveyGpus() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library != nullptr) dlclose(library);
  return {library != nullptr, 0, kProblem};
}

std::unique_ptr<Driver> makeCudaDriver(int /*ordinal*/) { throw InputError(kProblem); }

bool profiler::attached() { return false; }
void profiler::push(const std::string& /*name*/) {}
void profiler::pop() {}
std::uint64_t profiler::start(const std::string& /*name*/) { return 0; }
void profiler::end(std::uint64_t /*range*/) {}

}  // namespace hitstream
