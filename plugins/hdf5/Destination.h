#pragma once

#include <memory>

#include "hitstream/framework/state/Divisible.h"
#include "hitstream/results/WriterThreads.h"
#include "hitstream/results/hdf5/ResultWriter.h"

namespace hitstream::results {

/// Where the events of an Hdf5Output go. The calls are those of a Divisible module.
class Destination : public Divisible {
 public:
  struct Settings {
    std::filesystem::path path;
    bool overwrite = false;
    /// The bytes that may wait to be written.
    std::size_t memory = 0;
    Contents contents{};
    /// What is known before the first event.
    Provenance provenance{};
    bool divided = false;
    bool gathers = true;
  };

  virtual bool admits(std::uint64_t ordinal) const = 0;
  /// Any thread may call it. Every ordinal must come once.
  virtual void submit(std::uint64_t ordinal, StoredEvent event) = 0;
  virtual void finish(const InputIdentity& input, bool interrupted) = 0;

 protected:
  using Writers = WriterThreads<StoredEvent>;
};

// A bad path fails here, before the first event.
std::unique_ptr<Destination> oneFile(Destination::Settings settings);
/// One of the two limits may be 0, for none.
std::unique_ptr<Destination> seriesOfFiles(Destination::Settings settings, std::uint64_t eventsPerFile,
                                           double secondsPerFile);

}  // namespace hitstream::results
