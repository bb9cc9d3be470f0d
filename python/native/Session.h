#pragma once

#include <atomic>

#include "Functions.h"
#include "in/ArraySource.h"
#include "out/Collectors.h"

namespace hitstream::python {

/// A job as Python runs it, again and again. Nothing here needs the interpreter.
class Session {
 public:
  struct Recipe {
    /// As the program cuda takes them.
    std::vector<std::string> arguments;
    bool fromArrays;
    /// Of the result, as --keep and --tracks say them. They may be empty.
    std::string keep;
    std::string quality;
    bool onDevice;
    std::vector<Function> functions;
  };

  /// Its two callbacks return true to stop the run.
  struct Request {
    std::optional<std::uint64_t> events;
    /// Only for a job from arrays.
    GivenHits* hits = nullptr;
    /// The GPU that holds them, if any.
    std::optional<int> gpuOfHits{};
    /// Gets the events so far, and those of the input.
    std::function<bool(std::uint64_t, std::optional<std::uint64_t>)> progress{};
    std::function<std::vector<Table>(Question)> ask{};
    /// See Harvest.
    std::uint64_t chunk = 0;
    std::function<bool(std::vector<JoinedTable>)> deliver{};
  };

  struct Outcome {
    std::vector<JoinedTable> tables;
    /// As --json writes it.
    std::string summary;
    std::uint64_t refused;
  };

  /// Throws InputError.
  explicit Session(const Recipe& recipe);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  /// When it returns or throws, nothing uses the request any more.
  Outcome run(const Request& request);

  /// From the start of a run.
  const Harvest& harvest() const { return harvest_; }
  /// The GPU of results that stay on the device; nothing for the CPU.
  std::optional<int> gpu();

 private:
  const Workbench& bench();
  void takeHits(const Request& request);

  std::atomic<bool> stop_{false};
  const Request* request_ = nullptr;
  bool onDevice_;
  ArrayFeed feed_;
  Harvest harvest_;
  Functions functions_;
  std::string signature_;
  /// The share of hits left out that the user has been told of.
  std::optional<double> leftOut_;
  job::Length length_;
  std::optional<Workbench> bench_;
  /// Last, since it uses all the rest.
  job::Job job_;
};

}  // namespace hitstream::python
