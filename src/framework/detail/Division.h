#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "hitstream/framework/detail/Slot.h"

namespace hitstream {

class Divisible;

/// What the modules of a schedule, and the framework itself, keep of a range of events. A range's folder holds the file
/// `tally`, and a folder for each Divisible module that is named after its place in the schedule.
class Division {
 public:
  /// Calls divide(). Throws InputError for a module that has a finish() but is not Divisible.
  Division(const Schedule& schedule, bool gathers);

  /// The least common multiple of the modules' grains.
  std::uint64_t grain() const;

  /// `folder` must exist, and be empty. A warm-up has no `first`.
  void beginRange(const std::filesystem::path& folder, std::optional<std::uint64_t> first) const;
  void endRange(const std::filesystem::path& folder, const Tally& tally) const;
  Tally gather(const std::filesystem::path& folder) const;

 private:
  struct Member {
    Divisible* module;
    std::string label;
    std::string folder;
  };

  void forEach(void (Divisible::*call)(const std::filesystem::path&), const std::filesystem::path& folder) const;

  std::size_t modules_;
  std::size_t paths_;
  std::vector<Member> members_;
};

}  // namespace hitstream
