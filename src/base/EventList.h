#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hitstream {

/// Chosen event numbers, as in "3,7-9". They are kept in ascending order, each once.
class EventList {
 public:
  /// Throws InputError.
  explicit EventList(std::string_view text);

  std::uint64_t size() const { return size_; }
  /// The number of the event at `index`, which is below size().
  std::uint64_t operator[](std::uint64_t index) const;

 private:
  struct Range {
    std::uint64_t first;
    std::uint64_t last;
    /// The events in the ranges before it.
    std::uint64_t before;
  };

  std::vector<Range> ranges_;
  std::uint64_t size_ = 0;
};

}  // namespace hitstream
