#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "hitstream/job/Collected.h"
#include "hitstream/job/Description.h"
#include "hitstream/job/Settings.h"
#include "hitstream/job/Summary.h"
#include "hitstream/job/detail/HostModules.h"

namespace hitstream::job {

struct Result {
  Summary summary;
  /// By label; see Job::collect().
  std::map<std::string, Collected> tables;
};

/// A job that can be changed and run, any number of times. One thread uses it at a time; several jobs can run at once.
/// Whatever is wrong with it throws InputError, at the latest when it starts.
class Job {
 public:
  /// A job file, or the name of a shipped one.
  explicit Job(const std::filesystem::path& file, Settings settings = {});
  explicit Job(Description description = {}, Settings settings = {});
  Job(Job&&) noexcept;
  Job& operator=(Job&&) noexcept;
  ~Job();

  const Description& description() const;
  const Settings& settings() const;
  /// Adds what a further job file would say, such as `{.threads = 4}`.
  void overlay(const Description& later);
  /// As --set does: `key` is LABEL.KEY.
  void set(const std::string& key, Setting value);
  /// Forgets what job files and set() have said about a parameter, an input or an output.
  void unset(const std::string& key);
  /// For the program's own types of module.
  Registry& registry();

  /// Replaces the source by these events, numbered from 1. Each is the product of this type and label.
  template <class T>
  void give(const std::string& label, std::vector<T> events) {
    GivenEvents& given = givenEvents();
    given.size = events.size();
    given.all = std::make_shared<const std::vector<T>>(std::move(events));
    const std::string type = "Given " + Port{Port::Kind::Writes, typeid(T), "", ""}.typeName();
    if (!registry().entries().contains(type)) {
      registry().add<GivenSource<T>>(type, "delivers a program's events",
                                     [&given](auto& source) { source.given = &given; });
    }
    replaceSource(type, label);
  }

  /// Has `take` called with a product of each timed event that no filter rejects, on any thread and several at once.
  /// Ask for an Arrived<T> of a product that kernels make.
  template <class T>
  void watch(const std::string& label, std::function<void(const EventId&, const T&)> take) {
    const std::string type = fmt::format("watcher{}", registry().entries().size());
    registry().add<Watcher<T>>(type, "hands a program a product", [take](auto& watcher) { watcher.take = take; });
    overlay({.additions = {{.label = type, .type = type, .inputs = {{"product", label}}}}});
  }

  /// Has the rows of a product with columns, or of a standard table, returned by each run. A job that has its
  /// paths by now also has the table "decisions".
  void collect(const std::string& label);

  /// Starts, processes the events and finishes. Devices are kept from run to run; so are conditions, threads and
  /// memory, if neither the job nor its files have changed, and its source is Reusable or has nothing to finish.
  Result run(const Length& length = {});

  /// The modules, which have not begun.
  const Schedule& plan();
  /// The data directory; empty if no module takes one.
  const std::string& dataDirectory();
  /// Those of the caller, of the reports and of every module.
  std::vector<UsedFile> files();
  /// A job file with every parameter and its description.
  std::string dump();

  // The steps of run(), for a front end that shares the events among processes.

  /// Logs what it finds. They are started once.
  const std::vector<std::shared_ptr<Device>>& devices();
  /// Checks the files, and begins the modules.
  EventProcessor& start(const Length& length = {});
  /// Enters the speed of a run on this many threads, in all, in the summary.
  void noteSpeed(const RunResult& timed, unsigned allThreads);
  /// Checks the outputs again, finishes the modules and logs the outcome. `ownEvents` were timed by this process.
  void finish(const RunResult& whole, std::uint64_t ownEvents);
  /// Of the last run, as far as it has come.
  Summary& summary();

  /// Throws if the reports of the settings cannot be written, or clash with the caller's files. It needs no sound job.
  void checkReports() const;
  /// `error` is empty unless the job failed.
  void writeReports(int exitStatus, const std::string& error) const;

  /// Frees the devices, and throws a failure that the destructor would keep quiet about.
  void close();

 private:
  struct State;

  GivenEvents& givenEvents();
  void replaceSource(const std::string& type, const std::string& label);
  RunResult process(const RunLength& length);

  std::unique_ptr<State> state_;
};

}  // namespace hitstream::job
