#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

#include "hitstream/device/detail/Profiler.h"

namespace hitstream::profiler {

// NVTX finds a tool through this variable.
bool attached() { return std::getenv("NVTX_INJECTION64_PATH") != nullptr; }

void push(const std::string& name) { nvtxRangePushA(name.c_str()); }
void pop() { nvtxRangePop(); }
std::uint64_t start(const std::string& name) { return nvtxRangeStartA(name.c_str()); }
void end(std::uint64_t range) { nvtxRangeEnd(range); }

}  // namespace hitstream::profiler
