#include "hitstream/io/ReadingThread.h"

#include "hitstream/io/InputStream.h"

namespace hitstream {

void ReadingThread::start(std::function<bool()> work) {
  ended_ = false;
  thread_ = std::thread([this, work = std::move(work)] {
    try {
      ended_ = work();
    } catch (const ReadCancelled&) {
      return;
    } catch (...) {
      failure_ = std::current_exception();
      ended_ = true;
    }
  });
}

void ReadingThread::join() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock held(mutex_);
    cancelled_ = true;
  }
  wake();
  thread_.join();
  cancelled_ = false;
}

void ReadingThread::stop() {
  join();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace hitstream
