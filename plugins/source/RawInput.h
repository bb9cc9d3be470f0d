#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "FollowedPipe.h"
#include "hitstream/base/EventSelection.h"
#include "hitstream/base/FileStamp.h"
#include "hitstream/base/InputIdentity.h"
#include "hitstream/phase1/RawIndex.h"

namespace hitstream::pixel {

/// Several files or pipes as one row of events, which ends at the first damage. One thread at a time may use it, but
/// any may ask for extent().
class RawInput {
 public:
  /// Checks that the files can be read, and loads the indices that they have. Throws InputError.
  RawInput(const std::vector<std::string>& paths, unsigned threads, BlockPool::Pin pin);

  /// For messages.
  std::string name() const;
  /// The name of a file that can be read only once, if there is one.
  std::optional<std::string> pipe() const;
  bool isOnePlainFile() const;
  /// Of the files, as they are stored.
  std::uint64_t storedBytes() const;

  /// Makes the input, which must be one FIFO, go on when its writer leaves or its stream is damaged.
  void follow();
  /// Null unless it does.
  const FollowedPipe* followed() const { return followed_.get(); }

  /// From now on, `cancel` ends a wait or a search with ReadCancelled. `dense` says that no event will be left out.
  void stream(const std::atomic<bool>& cancel, bool dense);

  /// Indexes every file, and saves the indices where it can. `need` says what for, should a file be a pipe.
  void measure(std::string_view need);
  /// Known once the end has been seen, or every file has an index.
  std::optional<InputExtent> extent() const;
  /// The error that tells of the cut, or that there is no event. Empty if there is nothing to tell.
  const std::string& fault() const { return fault_; }
  /// Whether events were read that the fault puts in doubt; see RawReader::suspects(). If so, the first of those.
  std::optional<std::uint64_t> firstSuspect() const { return firstSuspect_; }
  /// As far as it is known. The rest of a small input is read for it, so that it does not depend on having an index.
  InputIdentity identity();

  /// The event with this entry, or nothing if the input has fewer. The caller means to take `run` in a row from here.
  std::optional<HeldEvent> read(std::uint64_t entry, std::uint64_t run);
  /// Notes if the last event read was the last of its file. It never waits for a pipe.
  void lookForEnd();

 private:
  struct File {
    std::string path;
    bool pipe = false;
    bool compressed = false;
    std::uint64_t storedBytes = 0;
    std::optional<RawIndex> index{};
    std::optional<std::uint64_t> events{};
    /// As RawReader tells it.
    std::string fault{};
    /// Of the events that have been read in a row from its start.
    SizeDigest sizes{};
    /// When it was first read.
    std::optional<FileStamp> stamp{};

    std::string name() const { return path == kStandardInput ? "standard input" : path; }
  };

  const RawIndex& index(File& file) const;
  /// Nothing if there is no such event, or a pipe has not given it yet.
  std::optional<std::uint32_t> checksumOfFirstEvent() const;
  /// For each turn to the file or back in it. A file that has gone is no fault of those who have it open.
  static void refuseChange(File& file);
  void turnToFileOf(std::uint64_t entry);
  /// Reads the event `wanted` of the current file, or else one on the way to it. Nothing if the file ends.
  std::optional<HeldEvent> advance(std::uint64_t wanted, std::uint64_t run);
  void endFile(std::string fault);
  void sumUp();

  std::vector<File> files_;
  BlockPool::Pin pin_;
  ReaderOptions options_;
  std::unique_ptr<FollowedPipe> followed_;
  std::string fault_;
  std::optional<std::uint32_t> firstChecksum_;
  std::optional<std::uint64_t> firstSuspect_;
  mutable std::mutex mutex_;
  std::optional<InputExtent> extent_;

  std::size_t file_ = 0;
  /// The events in the files before it.
  std::uint64_t before_ = 0;
  std::optional<RawReader> reader_;
  /// The event of the file that the reader is at. Unknown after a seek that was cancelled.
  std::optional<std::uint64_t> next_;
};

}  // namespace hitstream::pixel
