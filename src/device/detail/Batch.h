#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hitstream/device/detail/Recorder.h"

namespace hitstream {

/// Takes the recorded work of one or more events to the device, in one copy and one sequence of launches. Events that
/// ask for the same kernels share each launch.
class Batch {
 public:
  /// `events` is the most that are recorded at once.
  Batch(Device& device, unsigned events, LaunchOptions options) : resources_(device, events, options) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() = default;

  BatchResources& resources() { return resources_; }

  /// Starts new events. Earlier submissions must have finished.
  void reset(std::span<Recorder* const> recorders);

  /// Enqueues what the recorders hold. Returns whether there is anything to wait for.
  bool submit(std::span<Recorder* const> recorders);

  /// Whether the last submission is over, with its results on the host. Call it until it is. It makes no driver call,
  /// except for the copy of a large parcel, or if kernels are timed.
  bool finished();

  /// Throws if the device has failed, which finished() cannot tell.
  void checkHealth();

  /// Whether nothing runs on the queue any more, because it has finished or failed.
  bool drained() const noexcept;

  /// Ends a warm-up; see Arena::settle(). Earlier submissions must have finished.
  void settle();

  /// Gives up the memory that is kept between events.
  void releaseMemory();

  /// Sizes the memory for another number of events. Only after releaseMemory().
  void resize(unsigned events);

  /// The labels of the modules whose kernels were in the last submission, for an error message.
  std::string origins() const;

 private:
  /// Moves the recorders that ask for the same launches as the first to the front, and returns their number.
  static std::size_t gatherAlike(std::span<Recorder*> recorders);
  void merge(std::span<Recorder* const> alike, Mirrored& arguments);
  void addDelivery(Mirrored arguments);
  void runWithNativeCalls();
  bool signedOff() const;
  void fetchParcel(std::size_t bytes);

  BatchResources resources_;
  std::vector<Recorder*> submitted_;
  std::vector<Receipt*> receipts_;
  /// The results of the last submission, and the word whose copy follows theirs. CUDA promises no order between two
  /// copies as the host sees them, so that word only says when to ask the fence.
  Mirrored parcel_{};
  Mirrored arrival_{};
  std::vector<Landing*> landings_;
  std::optional<Fence> fetched_;
  std::vector<Launch> sequence_;
  /// Each with the number of launches that come before it.
  std::vector<std::pair<std::size_t, std::function<void(void*)>>> nativeCalls_;
};

}  // namespace hitstream
