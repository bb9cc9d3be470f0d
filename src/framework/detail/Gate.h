#pragma once

// The filter by which a Menu's selection acts.

#include <memory>
#include <vector>

#include "hitstream/framework/Registry.h"

namespace hitstream::detail {

/// No module of a job file can have it.
inline constexpr const char* kGateLabel = "job.select";

/// Adds the gate behind the last filter of any path, and moves behind it the observers that write results to files.
/// Throws InputError if a path names something that is no filter.
void addGate(std::vector<Instance>& modules, const std::shared_ptr<const Menu>& menu);

}  // namespace hitstream::detail
