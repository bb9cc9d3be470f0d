#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hitstream {

/// The numbers of a Coverage in ascending order, by their index.
class EventList {
 public:
  /// Reads a list like "3,7-9", of at least one number, and none below `lowest`. Throws InputError.
  explicit EventList(std::string_view text, std::uint64_t lowest = 1);

  std::uint64_t size() const { return size_; }
  /// The number of the event at `index`, which is below size().
  std::uint64_t operator[](std::uint64_t index) const;

 private:
  struct Range {
    std::uint64_t first;
    /// The events in the ranges before it.
    std::uint64_t before;
  };

  std::vector<Range> ranges_;
  std::uint64_t size_ = 0;
};

}  // namespace hitstream
