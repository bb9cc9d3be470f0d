#include "hitstream/ranges/WorkLock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/io/OutputLock.h"

namespace hitstream {
namespace {

constexpr off_t kAllFurtherBytes = 0;
constexpr mode_t kLockFileMode = 0666;

/// Returns 0 or the error.
int lockBytes(int descriptor, short type, off_t first, off_t count) {
  struct flock bytes{};
  bytes.l_type = type;
  bytes.l_whence = SEEK_SET;
  bytes.l_start = first;
  bytes.l_len = count;
  return fcntl(descriptor, F_OFD_SETLK, &bytes) == 0 ? 0 : errno;
}

int lockForRank(int descriptor, unsigned rank) {
  if (rank != 0) return lockBytes(descriptor, F_WRLCK, rank, 1);
  if (const int error = lockBytes(descriptor, F_WRLCK, 0, kAllFurtherBytes)) return error;
  // A job that was just ending may have removed the file since it was opened.
  struct stat file{};
  if (fstat(descriptor, &file) == 0 && file.st_nlink == 0) return EAGAIN;
  return lockBytes(descriptor, F_UNLCK, 1, kAllFurtherBytes);
}

bool seesRankZero(int descriptor) {
  struct flock first{};
  first.l_type = F_WRLCK;
  first.l_len = 1;
  return fcntl(descriptor, F_OFD_GETLK, &first) == 0 && first.l_type != F_UNLCK;
}

}  // namespace

WorkLock::WorkLock(const std::filesystem::path& directory, unsigned rank)
    : descriptor_(
          open((directory / kFileName).c_str(), O_RDWR | O_CLOEXEC | (rank == 0 ? O_CREAT : 0), kLockFileMode)) {
  const int error = descriptor_ < 0 ? errno : lockForRank(descriptor_, rank);
  if (error == 0 && (rank == 0 ? hasLocalLocks(directory) : !seesRankZero(descriptor_))) {
    logWarning("locks in {} hold on one node only, so a second job on another node would go unnoticed",
               directory.string());
  }
  if (error == 0) return;
  if (descriptor_ >= 0) {
    close(descriptor_);
    if (error == EAGAIN || error == EACCES) {
      throw InputError("the work directory {} is in use by a job that is still running", directory.string());
    }
  }
  throw InputError("cannot lock the work directory {}: {}; --checkpoint names another", directory.string(),
                   std::generic_category().message(error));
}

WorkLock::~WorkLock() { close(descriptor_); }

}  // namespace hitstream
