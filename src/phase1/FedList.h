#pragma once

#include <filesystem>
#include <vector>

namespace hitstream::pixel {

/// The FEDs to unpack, in the order in which their payloads are joined. Each is a pixel FED and occurs once.
struct FedList {
  static constexpr const char* kFileName = "fedIds.bin";
  static FedList read(const std::filesystem::path& path);

  std::vector<unsigned> ids;
};

}  // namespace hitstream::pixel
