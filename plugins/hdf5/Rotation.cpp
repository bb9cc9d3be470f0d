#include "Rotation.h"

namespace hitstream::results {

Rotation::Rotation(double seconds, std::uint64_t mostEvents, std::function<File(std::uint64_t)> open)
    : lifetime_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds))),
      mostEvents_(mostEvents),
      open_(std::move(open)),
      timer_([this](const std::stop_token& stop) { watch(stop); }) {}

void Rotation::append(StoredEvent& event) {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  // While events keep coming, the timer may never get the lock.
  if (Clock::now() >= due_) closeFile();
  if (!file_) {
    file_ = open_(files_++);
    due_ = Clock::now() + lifetime_;
    events_ = 0;
    opened_.notify_one();
  }
  file_->append(event);
  if (++events_ == mostEvents_) closeFile();
}

void Rotation::close() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  closeFile();
}

void Rotation::closeFile() {
  if (const std::optional<File> file = std::exchange(file_, std::nullopt)) file->close();
}

void Rotation::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (opened_.wait(lock, stop, [this] { return file_.has_value(); }) && !stop.stop_requested()) {
    const Clock::time_point due = due_;
    if (opened_.wait_until(lock, stop, due, [&] { return due_ != due; }) || stop.stop_requested()) continue;
    try {
      closeFile();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
}

}  // namespace hitstream::results
