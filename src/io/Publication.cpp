#include "hitstream/io/Publication.h"

#include <fmt/ranges.h>

#include <utility>

#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"

namespace hitstream {
namespace {
thread_local Publication* currentPublication = nullptr;
}  // namespace

Publication::Publication(std::optional<std::string> folder)
    : folder_(std::move(folder)), outer_(std::exchange(currentPublication, this)) {}

Publication::~Publication() { currentPublication = outer_; }

void Publication::tell() const {
  if (toTell_.empty()) return;
  logNote("{} {}", folder_ ? "the earlier results stay, and these partial ones are in" : "replaced",
          fmt::join(toTell_, ", "));
}

std::filesystem::path Publication::placeOf(const std::filesystem::path& path) {
  const Publication* current = currentPublication;
  if (current == nullptr || !current->folder_) return path;
  const std::filesystem::path folder = path.parent_path() / *current->folder_;
  makeDirectory(folder);
  return folder / path.filename();
}

void Publication::notePublished(const std::filesystem::path& place, bool replaced) {
  Publication* current = currentPublication;
  if (current != nullptr && (replaced || current->folder_)) current->toTell_.push_back(place);
}

}  // namespace hitstream
