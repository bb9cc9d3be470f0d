#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hitstream/base/ByteReader.h"

namespace hitstream::pixel {

inline constexpr const char* kRawFileName = "raw.bin";

/// What is wrong with the FED id and the size in front of a fragment, if anything.
std::optional<std::string> framingFault(std::uint32_t fedId, std::uint32_t size);

/// One event as it lies in raw.bin: a count, then each fragment after its FED id and size.
class RawEvent {
 public:
  /// Takes the next event from `reader` and checks its framing. `number` names it in errors.
  static RawEvent read(ByteReader& reader, std::uint64_t number);

  std::span<const std::byte> bytes() const { return bytes_; }
  bool hasFragments() const { return bytes_.size() > sizeof(std::uint32_t); }

  /// Calls f(fedId, fragment) in file order. If an id occurs twice, the later fragment is the one that counts.
  template <class F>
  void forEachFragment(F f) const {
    constexpr std::size_t kField = sizeof(std::uint32_t);
    for (std::size_t offset = kField; offset < bytes_.size();) {
      const auto fedId = loadUnaligned<std::uint32_t>(&bytes_[offset]);
      const auto size = loadUnaligned<std::uint32_t>(&bytes_[offset + kField]);
      f(fedId, bytes_.subspan(offset + 2 * kField, size));
      offset += 2 * kField + size;
    }
  }

 private:
  friend class RawReader;

  explicit RawEvent(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::span<const std::byte> bytes_;
};

/// A raw.bin held in memory. It has at least one event.
class RawFile {
 public:
  explicit RawFile(const std::filesystem::path& path);
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;
  ~RawFile() = default;

  const std::vector<RawEvent>& events() const { return events_; }

 private:
  std::vector<std::byte> bytes_;
  std::vector<RawEvent> events_;
};

}  // namespace hitstream::pixel
