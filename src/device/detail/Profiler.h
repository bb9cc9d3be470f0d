#pragma once

#include <cstdint>
#include <string>

/// Named ranges for NVIDIA's Nsight tools.
namespace hitstream::profiler {

/// Whether such a tool has started this process.
bool attached();

/// A range within one thread.
void push(const std::string& name);
void pop();

/// A range that may end on another thread.
std::uint64_t start(const std::string& name);
void end(std::uint64_t range);

}  // namespace hitstream::profiler
