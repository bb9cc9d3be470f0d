#include "hitstream/io/OutputLock.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>
#include <system_error>

namespace hitstream {

OutputLock::OutputLock(const std::filesystem::path& output)
    : path_(std::filesystem::absolute(output).replace_filename(fmt::format(".{}.lock", output.filename().string()))) {
  constexpr mode_t kMode = 0666;
  while (true) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, kMode);
    struct flock whole{};
    whole.l_type = F_WRLCK;
    if (descriptor_ < 0 || fcntl(descriptor_, F_OFD_SETLK, &whole) != 0) break;
    // A job that was just ending may have removed the file since it was opened.
    struct stat file{};
    if (fstat(descriptor_, &file) != 0 || file.st_nlink != 0) {
      if (hasLocalLocks(path_.parent_path()))
        flaw_ = "its file system is mounted with locks that hold on one node only";
      return;
    }
    close(descriptor_);
  }
  const int error = errno;
  if (descriptor_ >= 0 && (error == EAGAIN || error == EACCES)) {
    close(descriptor_);
    throw Taken("{} is being written by another job", output.string());
  }
  if (error != ENOENT) flaw_ = "it cannot be locked: " + std::generic_category().message(error);
}

OutputLock::~OutputLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

bool hasLocalLocks(const std::filesystem::path& directory, const char* mounts) {
  // Those of NFS, Lustre and SMB.
  constexpr std::array kOptions{"nolock", "local_lock=all", "local_lock=posix", "localflock", "nobrl"};
  std::error_code ignored;
  const std::filesystem::path place = std::filesystem::weakly_canonical(directory, ignored);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> table(setmntent(mounts, "r"), endmntent);
  std::string line(std::size_t{4} * PATH_MAX, '\0');
  bool local = false;
  std::size_t longest = 0;
  for (mntent mount{};
       table && getmntent_r(table.get(), &mount, line.data(), static_cast<int>(line.size())) != nullptr;) {
    const std::filesystem::path root = mount.mnt_dir;
    const bool holds = std::ranges::mismatch(root, place).in1 == root.end();
    if (!holds || root.native().size() < longest) continue;
    longest = root.native().size();
    local = std::ranges::any_of(kOptions, [&](const char* option) { return hasmntopt(&mount, option) != nullptr; });
  }
  return local;
}

}  // namespace hitstream
