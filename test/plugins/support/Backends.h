#pragma once

#include "hitstream/device/Gpus.h"
#include "plugins/support/Chain.h"
#include "support/Catch.h"

/// Starts the body of a test that is registered once for each backend. The body has the parameter `backend`.
#define BACKEND_TEST(name) BACKEND_TEST_AT(name, __COUNTER__)
#define BACKEND_TEST_AT(name, counter) BACKEND_TEST_NUMBERED(name, counter)
#define BACKEND_TEST_NUMBERED(name, number)                             \
  static void backendTest##number(Backend backend);                     \
  TEST_CASE(name) { backendTest##number(Backend::Cpu); }                \
  TEST_CASE(name " on the GPU", "[gpu]") {                              \
    if (surveyGpus().count == 0) return skip("there is no usable GPU"); \
    backendTest##number(Backend::Cuda);                                 \
  }                                                                     \
  static void backendTest##number(Backend backend)

namespace hitstream::test {

/// Runs the events through the plugins. The results of a GPU must also be the CPU's, byte for byte.
inline Results reconstruct(const Execution& execution, const Detector& detector, const Events& events,
                           const Settings& settings = {}) {
  Results results = Chain(detector, settings, execution, events).run(events);
  if (execution.backend != Backend::Cpu) {
    const std::string gpuAgainstCpu =
        difference(results.events, Chain(detector, settings, {}, events).run(events).events);
    CHECK(gpuAgainstCpu == "");
  }
  return results;
}

}  // namespace hitstream::test
