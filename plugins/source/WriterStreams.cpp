#include "WriterStreams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include "hitstream/base/Error.h"
#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {
namespace {

/// Between two looks at whether to stop.
constexpr int kPatienceMilliseconds = 20;

[[noreturn]] void fail() { throw Error("cannot follow the FIFO: {}", std::generic_category().message(errno)); }

int openFifo(const std::string& path) {
  std::error_code error;
  // Nobody can open an unnamed pipe again, and a link to one leads nowhere.
  if (path == kStandardInput || !is_fifo(std::filesystem::canonical(path, error), error)) {
    throw InputError("only a FIFO can be followed, and {} is none; mkfifo makes one", path);
  }
  return open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

}  // namespace

WriterStreams::Descriptor::Descriptor(int opened) : number(opened) {
  if (number < 0) fail();
}

WriterStreams::Descriptor::~Descriptor() { close(number); }

WriterStreams::WriterStreams(const std::string& path) : fifo_(openFifo(path)), hangUps_(epoll_create1(EPOLL_CLOEXEC)) {
  epoll_event wanted{EPOLLHUP | EPOLLET, {}};
  if (epoll_ctl(hangUps_.number, EPOLL_CTL_ADD, fifo_.number, &wanted) != 0) fail();
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void WriterStreams::watch(const std::stop_token& stop) {
  const auto waiting = [this] {
    int bytes = 0;
    return ioctl(fifo_.number, FIONREAD, &bytes) == 0 ? bytes : -1;
  };
  while (!stop.stop_requested()) {
    epoll_event event{};
    if (epoll_wait(hangUps_.number, &event, 1, kPatienceMilliseconds) <= 0) continue;
    const std::scoped_lock lock(mutex_);
    // The count must be that of a moment with no writer: the next one may have begun already.
    const int bytes = waiting();
    pollfd hasLeft{fifo_.number, 0, 0};
    if (bytes >= 0 && poll(&hasLeft, 1, 0) > 0 && waiting() == bytes) noteEnd(taken_ + static_cast<unsigned>(bytes));
  }
}

void WriterStreams::noteEnd(std::uint64_t offset) {
  if (std::exchange(lastEnd_, offset) != offset) ends_.push_back(offset);
}

std::size_t WriterStreams::read(std::span<std::byte> into, const std::atomic<bool>* cancel) {
  while (cancel == nullptr || !*cancel) {
    std::unique_lock lock(mutex_);
    if (!ends_.empty()) into = into.first(std::min<std::uint64_t>(into.size(), ends_.front() - taken_));
    if (into.empty()) return 0;
    const ssize_t got = ::read(fifo_.number, into.data(), into.size());
    if (got > 0) {
      taken_ += static_cast<std::size_t>(got);
      return static_cast<std::size_t>(got);
    }
    if (got < 0 && errno != EAGAIN && errno != EINTR) fail();
    if (got == 0) noteEnd(taken_);
    if (!ends_.empty()) continue;
    lock.unlock();
    // Without a writer, a poll of the FIFO would return at once.
    pollfd request{got == 0 ? -1 : fifo_.number, POLLIN, 0};
    poll(&request, 1, kPatienceMilliseconds);
  }
  throw ReadCancelled();
}

void WriterStreams::turn(const std::atomic<bool>* cancel) {
  constexpr std::size_t kBytesAtOnce = std::size_t{64} << 10;
  for (std::vector<std::byte> dropped(kBytesAtOnce); read(dropped, cancel) != 0;) {
  }
  const std::scoped_lock lock(mutex_);
  ends_.pop_front();
}

}  // namespace hitstream::pixel
