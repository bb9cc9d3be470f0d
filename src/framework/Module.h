#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/framework/Declarations.h"
#include "hitstream/framework/EventChoice.h"
#include "hitstream/framework/Step.h"
#include "hitstream/framework/detail/Derivation.h"

namespace hitstream {

/// What a run that has ended was like.
struct JobEnd {
  /// Events that were timed, refused and rejected ones included.
  std::uint64_t events = 0;
  /// Whether the job was told to stop before its last event.
  bool interrupted = false;
};

/// Thrown by finish() to fail a job whose results are wrong. Its text is shown as it is.
class JobFailed : public InputError {
 public:
  using InputError::InputError;
};

/// One step of a job. A module declares what it takes and gives as members, and has these const functions:
///
///   void produce(Step&)                            alone; or
///   R acquire(Step&) and void produce(Step&, R)    where a Pending<T> in R, or in a tuple R, becomes an Arrived<T>.
///
/// produce() follows acquire() at once, unless that asked for a download. A module whose produce() returns bool is a
/// filter: false hides the event from the modules after it, or, if the filter is on paths, keeps those from taking it.
/// Any other module without outputs is an observer.
///
/// An event is redone if a kernel runs out of room, so acquire() and the produce() of a module with outputs may run
/// more than once for it. An observer's produce() runs exactly once, when the event is final; side effects belong
/// there. If an observer does not get to see an event, its `void skip(Step&, Skipped) const` runs, if it has one.
///
/// One instance serves all slots at once. Its constructor only declares; files are opened in begin().
class Module {
 public:
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// Runs before the first event, after that of the modules that this one takes from.
  virtual void begin() {}

  /// Runs after the last event, unless the job has failed. Throws to fail it.
  virtual void finish(const JobEnd& /*end*/) {}

  /// Whether the event with this ordinal may start. Lets an ordered output bound its memory without blocking a worker.
  /// Any thread may call it. It must allow the lowest ordinal that has not finished.
  virtual bool admits(std::uint64_t /*ordinal*/) const { return true; }

  const std::string& label() const { return declarations_->config.label; }

 protected:
  /// Only the Registry can construct a module.
  Module();

  /// The label of a product is its name here, unless the job says otherwise.
  Declared<Port::Kind::Reads> input(std::string name) { return {declarations_, std::move(name)}; }
  Declared<Port::Kind::Writes> output(std::string name) { return {declarations_, std::move(name)}; }
  Declared<Port::Kind::Needs> condition(std::string name = "") { return {declarations_, std::move(name)}; }
  Declared<Port::Kind::Provides> provided(std::string name = "") { return {declarations_, std::move(name)}; }
  SlotCount perSlot() const { return {declarations_->slots}; }

  /// From begin() on. The source has begun before every module that takes its products, directly or not.
  const Source& source() const { return *declarations_->source; }

  /// The job's paths, or null; see Step::decisions().
  const Menu* menu() const { return declarations_->menu.get(); }

  /// From begin() on.
  const Rank& processRank() const { return declarations_->rank; }

  /// From begin() on, on any thread: lets the job's GPUs fetch this memory for Step::borrow(), while the result lives.
  std::shared_ptr<void> pin(std::span<const std::byte> bytes) const {
    return pinForDevices(declarations_->devices, bytes);
  }

  /// The job's value for a bool, a number, a std::string, or a std::vector or std::map of these.
  template <class T>
  T parameter(const std::string& name, const T& fallback, About about) {
    return declarations_->parameter(name, fallback, std::move(about));
  }

  /// Parameters that name files; see FileUse. An empty name is no file. Several are a list, or the lines of a string.
  std::filesystem::path inputFile(const std::string& name, const std::string& fallback, About about);
  std::vector<std::string> inputFiles(const std::string& name, const std::string& fallback, About about);
  std::filesystem::path outputFile(const std::string& name, const std::string& fallback, About about);
  /// Declares a file whose name follows from other parameters, and returns that.
  std::filesystem::path usesFile(const FileUse& file);
  /// See Declarations::dormantInputs.
  void dormantInput(const std::string& name);

  /// Declares the parameters `data`, `job` and `conditions`, which the job fills in.
  JobRecord jobRecord();

  /// A growable number of `what`, which the parameter `limitName` bounds. An event that needs more is refused.
  Capacity capacity(const std::string& what, const std::string& limitName, std::uint32_t limit, std::uint32_t ceiling);

 private:
  friend class Registry;

  /// The declarations of the module that this thread is constructing.
  static Declarations*& underConstruction();

  Declarations* declarations_;
};

/// The module that says which events there are. A job has exactly one. An event's *position* counts the events of the
/// input from 0, and goes on counting when the input is repeated. The framework chooses which positions are run, by the
/// parameters `events`, `skipEvents`, `shard` and `jobEvents` that it adds to every source.
class Source : public Module {
 public:
  /// The events that one run asks for, from the position `first` on.
  struct Request {
    std::uint64_t first = 0;
    /// The most that it takes, if it has a limit.
    std::optional<std::uint64_t> count{};
    bool warmUp = false;
  };

  struct Supply {
    /// Events with a lower position can start now.
    std::uint64_t ready;
    /// Whether `ready` is final.
    bool ended;
  };

  /// The number of events in one pass over the input, if that is known before it is read. Such an input is repeated
  /// for as long as the job asks.
  virtual std::optional<std::uint64_t> size() const = 0;
  /// The number of entries in the input, if known.
  virtual std::optional<std::uint64_t> entries() const { return size(); }

  /// False if the input ends after one pass although its size is known, as one that has broken off does.
  virtual bool repeats() const { return true; }

  /// Makes size() known if reading the input can tell it. Called after begin(), for a shard or a job in ranges.
  virtual void measure() {}
  /// The position of the event with this number. Throws InputError if there is none. Any thread may call it.
  virtual std::uint64_t positionOf(std::uint64_t number) const;
  /// Called once, after begin(), for a source that holds or reads only the chosen events. `choice` outlives the runs.
  virtual void expectChoice(const EventChoice& /*choice*/) {}
  /// Whether it reads ahead along the choice. Its requests, supply() and identify() then count the chosen events.
  virtual bool followsChoice() const { return false; }
  /// Called before each run, with no event in flight. A source that reads ahead turns to these events.
  virtual void prepare(const Request& /*request*/) {}

  /// Any thread may call these five. The mean size of an event's input, if it is known, sizes automatic batches.
  virtual std::optional<std::uint64_t> meanEventBytes() const { return std::nullopt; }
  virtual Supply supply() const { return {std::numeric_limits<std::uint64_t>::max(), true}; }
  /// Fills in the number and the entry.
  virtual EventId identify(std::uint64_t position) const = 0;
  /// Told of a batch on the thread that is about to take it through the modules, to fetch what they read into the
  /// cache.
  virtual void prefetch(std::span<const EventId> /*batch*/) const {}
  /// Says that no module will look at this event again.
  virtual void retire(const EventId& /*event*/) const {}

  /// Told of the events that were in flight when the job failed.
  virtual void failed(std::span<const EventId> /*events*/) {}
};

}  // namespace hitstream
