#include "hitstream/io/InputStream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Error.h"
#include "hitstream/io/detail/FramesAhead.h"

namespace hitstream {
namespace {

/// The most that Linux lets any user give a pipe.
constexpr int kPipeBytes = 1 << 20;
constexpr int kCancelCheckMilliseconds = 20;

std::string causeOf(int error) { return std::generic_category().message(error); }

bool startsLikeZstd(std::uint32_t magic) {
  return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

}  // namespace

// Without O_NONBLOCK, opening a FIFO waits for its writer, and nothing could cancel that.
InputStream::Descriptor::Descriptor(const std::string& path)
    : number(path == kStandardInput ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (number < 0) throw InputError("cannot read {}: {}", path, causeOf(errno));
}

InputStream::Descriptor::~Descriptor() { close(number); }

InputStream::InputStream(const std::string& path, const std::atomic<bool>* cancel, unsigned threads, ByteSource pipe)
    : file_(path),
      cancel_(cancel),
      takeFromPipe_(std::move(pipe)),
      threads_(threads),
      decoder_(nullptr, ZSTD_freeDCtx) {
  struct stat status{};
  pipe_ = path == kStandardInput || fstat(file_.number, &status) != 0 || !S_ISREG(status.st_mode);
  // Both hints may fail, at no cost but speed.
  if (pipe_) {
    fcntl(file_.number, F_SETPIPE_SZ, kPipeBytes);
    return;
  }
  posix_fadvise(file_.number, 0, 0, POSIX_FADV_SEQUENTIAL);
  size_ = static_cast<std::uint64_t>(status.st_size);
  recognise();
}

InputStream::~InputStream() = default;

bool InputStream::isPipe(const std::string& path) {
  if (path == kStandardInput) return true;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
    throw InputError("cannot read {}: {}", path, causeOf(errno));
  }
  if (S_ISDIR(status.st_mode)) throw InputError("cannot read {}: {}", path, causeOf(EISDIR));
  return !S_ISREG(status.st_mode);
}

void InputStream::recognise() {
  while (filled_ < magic_.size()) {
    const std::size_t got = fetch(std::span(magic_).subspan(filled_));
    if (got == 0) break;
    filled_ += got;
  }
  recognised_ = true;
  if (filled_ < magic_.size() || !startsLikeZstd(loadUnaligned<std::uint32_t>(magic_.data()))) return;
  const auto fetchStored = [this](std::span<std::byte> into,
                                  std::optional<int> patience) -> std::optional<std::size_t> {
    pollfd request{file_.number, POLLIN, 0};
    if (pipe_ && patience && poll(&request, 1, *patience) <= 0) return std::nullopt;
    return fetch(into);
  };
  stored_ = std::make_unique<detail::FramesAhead>(fetchStored, magic_, threads_);
  decoder_.reset(ZSTD_createDCtx());
  if (!decoder_) throw std::bad_alloc();
}

void InputStream::waitForPipe() const {
  pollfd request{file_.number, POLLIN, 0};
  while (true) {
    if (cancel_ != nullptr && *cancel_) throw ReadCancelled();
    const int ready = poll(&request, 1, cancel_ != nullptr ? kCancelCheckMilliseconds : -1);
    if (ready > 0) return;
    if (ready < 0 && (errno != EINTR || cancel_ == nullptr)) throw InputError("cannot read on: {}", causeOf(errno));
  }
}

std::size_t InputStream::fetch(std::span<std::byte> into) {
  if (!pipe_) {
    into = into.first(std::min<std::uint64_t>(into.size(), size_ - std::min(size_, fetched_)));
    readStored(fetched_, into);
    fetched_ += into.size();
    return into.size();
  }
  if (takeFromPipe_) return takeFromPipe_(into);
  while (true) {
    waitForPipe();
    const ssize_t got = ::read(file_.number, into.data(), into.size());
    if (got >= 0) {
      fetched_ += static_cast<std::size_t>(got);
      return static_cast<std::size_t>(got);
    }
    if (errno != EINTR && errno != EAGAIN) throw InputError("cannot read on: {}", causeOf(errno));
  }
}

void InputStream::readStored(std::uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(file_.number, into.data(), into.size(), static_cast<off_t>(offset));
    if (got == 0) throw InputError("the file has become shorter while it was read");
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw InputError("cannot read on: {}", causeOf(errno));
    offset += static_cast<std::size_t>(got);
    into = into.subspan(static_cast<std::size_t>(got));
  }
}

std::size_t InputStream::read(std::span<std::byte> into) {
  if (!recognised_) recognise();
  if (compressed()) return decompress(into);
  if (used_ == filled_) return fetch(into);
  const std::size_t size = std::min(into.size(), filled_ - used_);
  std::memcpy(into.data(), &magic_[used_], size);
  used_ += size;
  return size;
}

bool InputStream::takeFrame() {
  const auto frame = inSmallFrames_ ? stored_->take() : std::nullopt;
  if (!frame) return false;
  if (frames_ != nullptr) frames_->push_back(done_);
  ready_ = frame->plain;
  done_ = {done_.stored + frame->storedSize, done_.plain + ready_.size()};
  checked_ = done_.plain;
  return true;
}

void InputStream::endFrame() {
  const std::uint64_t size = done_.plain - std::exchange(checked_, done_.plain);
  if (size != 0) inSmallFrames_ = threads_ > 1 && size < detail::FramesAhead::kLargestFrame;
}

// A call that fails does not tell what it has written. So each gets one block at most, and none while the last is
// still being given out: the blocks before a damaged one are then not lost with it.
std::size_t InputStream::decompress(std::span<std::byte> into) {
  while (ready_.empty()) {
    if (wanted_ == 0 && takeFrame()) continue;
    const std::span<const std::byte> stored = mayHoldOutput_ ? std::span<const std::byte>() : stored_->peek();
    if (stored.empty() && !mayHoldOutput_) {
      if (wanted_ == 0) return 0;
      endedInFrame_ = true;
      throw InputError("the input is cut: it ends within a zstd frame, after {} bytes", done_.stored);
    }
    if (wanted_ == 0 && frames_ != nullptr) frames_->push_back(done_);
    ZSTD_inBuffer in{stored.data(), std::min(stored.size(), std::max<std::size_t>(wanted_, 1)), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t result = ZSTD_decompressStream(decoder_.get(), &out, &in);
    if (ZSTD_isError(result) != 0) {
      throw InputError("zstd cannot decompress it after {} compressed bytes: {}", done_.stored,
                       ZSTD_getErrorName(result));
    }
    wanted_ = result;
    mayHoldOutput_ = result != 0 && out.pos == out.size;
    stored_->consume(in.pos);
    done_ = {done_.stored + in.pos, done_.plain + out.pos};
    if (result == 0) endFrame();
    if (out.pos != 0) return out.pos;
  }
  const std::size_t size = std::min(into.size(), ready_.size());
  std::copy_n(ready_.data(), size, into.data());
  ready_ = ready_.subspan(size);
  return size;
}

void InputStream::restart(FrameStart frame) {
  ZSTD_DCtx_reset(decoder_.get(), ZSTD_reset_session_only);
  stored_->clear();
  ready_ = {};
  fetched_ = frame.stored;
  done_ = frame;
  checked_ = frame.plain;
  wanted_ = 0;
  // A job that jumps about may want only one frame of each place.
  endedInFrame_ = mayHoldOutput_ = inSmallFrames_ = false;
}

}  // namespace hitstream
