#include "hitstream/io/Draft.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "hitstream/base/Error.h"
#include "hitstream/io/Publication.h"

namespace hitstream {
namespace {

std::filesystem::path draftOf(const std::filesystem::path& path, const std::string& tag) {
  return fmt::format("{}.{}.part", path.string(), tag);
}

std::string randomTag() { return fmt::format("{:08x}", std::random_device()()); }

/// Returns whether something is there.
bool checkPlace(const std::filesystem::path& path, bool replace) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(path, ignored))) return false;
  // A link is replaced, not followed. /dev/stdout is one, and may lead to a regular file.
  const bool isSystems = fs::equivalent(fs::absolute(path).parent_path(), "/dev", ignored);
  if (isSystems || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    throw InputError("cannot write {}: it exists, and is not a regular file", path.string());
  }
  if (!replace) throw InputError("{} already exists; --overwrite replaces it", path.string());
  return true;
}

[[noreturn]] void failToWrite(const std::filesystem::path& path, int error) {
  throw InputError("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace

Draft::Draft(std::filesystem::path path, bool replace) : path_(std::move(path)), replace_(replace) {
  checkPlace(path_, replace_);
  constexpr mode_t kMode = 0666;
  for (std::string chosen = tag(); descriptor_ < 0; chosen = randomTag()) {
    temporary_ = draftOf(path_, chosen);
    descriptor_ = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kMode);
    if (descriptor_ < 0 && errno != EEXIST) fail(errno);
  }
}

Draft::~Draft() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Draft::fail(int error) const { failToWrite(path_, error); }

void Draft::sync() const {
  if (fsync(descriptor_) != 0) fail(errno);
}

void Draft::publish() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  const std::filesystem::path place = Publication::placeOf(path_);
  // Unlike a rename, a link cannot replace what another job has written meanwhile. Not every file system has links.
  if (!replace_ && link(temporary_.c_str(), place.c_str()) == 0) {
    unlink(temporary_.c_str());
    Publication::notePublished(place, false);
  } else {
    const bool replaces = checkPlace(place, replace_);
    if (std::rename(temporary_.c_str(), place.c_str()) != 0) fail(errno);
    Publication::notePublished(place, replaces);
  }
  temporary_.clear();
}

const std::string& Draft::tag() {
  static const std::string kTag = randomTag();
  return kTag;
}

void Draft::removeLeftover(const std::filesystem::path& path, const std::string& tag) {
  unlink(draftOf(path, tag).c_str());
}

void checkOutput(const std::filesystem::path& path, bool replace) {
  checkPlace(path, replace);
  std::filesystem::path directory = std::filesystem::absolute(path).parent_path();
  for (std::error_code ignored; directory.has_relative_path() && !std::filesystem::exists(directory, ignored);) {
    directory = directory.parent_path();
  }
  // A trial file would be left behind by a kill.
  if (faccessat(AT_FDCWD, (directory / ".").c_str(), W_OK, AT_EACCESS) != 0) failToWrite(path, errno);
}

}  // namespace hitstream
