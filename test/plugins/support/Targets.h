#pragma once

#include <hwy/targets.h>

#include "plugins/support/Chain.h"
#include "support/Catch.h"

namespace hitstream::test {

/// Makes Highway dispatch to one target for as long as it lives.
struct ForcedTarget {
  explicit ForcedTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ForcedTarget(const ForcedTarget&) = delete;
  ForcedTarget& operator=(const ForcedTarget&) = delete;
  ~ForcedTarget() { hwy::SetSupportedTargetsForTest(0); }
};

/// Every SIMD target that this CPU has must give the expected outcomes.
inline void checkEveryTarget(const Detector& detector, const Events& events, const Settings& settings,
                             const std::vector<Outcome>& expected) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    const ForcedTarget forced(target);
    REQUIRE_FALSE(hwy::GetChosenTarget().IsInitialized());
    CHECK(difference(Chain(detector, settings, {}, events).run(events).events, expected) == "");
    // Otherwise the plugins have a copy of Highway of their own, and were not steered.
    CHECK(hwy::GetChosenTarget().IsInitialized());
  }
}

}  // namespace hitstream::test
