#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hitstream {

/// Watches the Drafts that this thread publishes for as long as it lives.
class Publication {
 public:
  /// With a `folder`, each file goes into a folder of that name beside its place, where it keeps its own name.
  explicit Publication(std::optional<std::string> folder);
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication();

  /// Logs which files were replaced, or where they went instead.
  void tell() const;

  /// Where this thread would publish `path` now. Makes the folder.
  static std::filesystem::path placeOf(const std::filesystem::path& path);
  /// For Draft.
  static void notePublished(const std::filesystem::path& place, bool replaced);

 private:
  std::optional<std::string> folder_;
  std::vector<std::string> toTell_;
  Publication* outer_;
};

}  // namespace hitstream
