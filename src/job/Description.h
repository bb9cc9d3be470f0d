#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/base/Parameters.h"
#include "hitstream/framework/Menu.h"

namespace hitstream::job {

inline constexpr std::int64_t kMaxThreads = 256;
inline constexpr std::int64_t kMaxStreams = 4096;
inline constexpr std::int64_t kMaxEventsPerLaunch = 1024;

/// What a table of a job file, a --set or a flag says about a module.
struct Edit {
  struct Value {
    Setting value;
    /// Of a --set without quotes: the value as it was typed, which is what a parameter that is a string gets.
    std::optional<std::string> text{};
  };

  /// Empty for the source, whatever its label is.
  std::string label{};
  /// Empty to change a module that the job already has.
  std::string type{};
  /// The label of the module that this one is moved in front of, if any.
  std::string before{};
  std::optional<bool> enabled{};
  std::map<std::string, Value> parameters{};
  /// For the parameters that nothing else sets.
  Setting::Table defaults{};
  std::map<std::string, std::string> inputs{};
  std::map<std::string, std::string> outputs{};
  /// As in ModuleConfig.
  std::string place{};
  std::map<std::string, std::string> places{};

  /// Of an addition: it is left out unless the job gives all that it reads, and nothing that it writes.
  bool onlyIfItFits = false;
  /// Of an addition: it sees the rejected events too.
  bool beforeFilters = false;
  /// Of an addition: it only changes the module, if the job has it.
  bool onlyIfPresent = false;
};

/// What a table [job.paths.NAME] or a --set says about a path.
struct PathEdit {
  std::string name;
  std::optional<std::vector<std::string>> filters{};
  std::optional<std::uint64_t> prescale{};
  /// Of the filters, if they are given.
  std::string place{};
};

/// What job files and a front end say about a job. Whatever is empty was not given.
struct Description {
  /// Whether the edits start from default.toml, rather than from no module.
  bool fromStandard = true;
  /// Of a parsed file: the edits of general.toml come before its own. readJobFile() puts them there.
  bool fromGeneral = false;
  /// 0 is all cores.
  std::optional<unsigned> threads{};
  /// 0 is as many as threads.
  std::optional<unsigned> streams{};
  /// Or kAutomaticBatches.
  std::optional<unsigned> eventsPerLaunch{};
  /// The data directory. The source's own wins over it, unless it is forced.
  std::string data{};
  bool dataIsForced = false;
  /// For a job that names none; if this is empty too, the built-in sample.
  std::string defaultData{};
  std::vector<std::string> plugins{};
  std::vector<Edit> edits{};
  /// Drops every module but the source, before the additions.
  bool onlySource = false;
  /// The modules that a front end adds at the end, unless the job has them. Their parameters win over the edits'.
  std::vector<Edit> additions{};
  /// The job files that were read.
  std::vector<std::string> files{};
  /// A later edit of a path changes it.
  std::vector<PathEdit> paths{};
  std::optional<Menu::Selection> select{};
  /// In Hz.
  std::optional<double> inputRate{};
  /// The tables that join the parameter `keep` of every module that has one.
  std::vector<std::string> keep{};

  /// Adds what `later` says, which wins.
  void overlay(const Description& later);
  /// The same job with the edits of default.toml in front, if it starts from that.
  Description spelledOut() const;
  std::string dataDirectory() const;
  /// How many threads the job runs on here.
  unsigned threadCount() const;
  /// Null if it has no paths. Throws InputError.
  std::shared_ptr<const Menu> menu() const;
};

/// Where the shipped job files and the built-in sample are, found from the place of this library.
std::filesystem::path sharedDirectory();

/// Touches no file. Throws InputError, which starts with `name` and the line.
Description parseJobFile(std::string_view text, const std::string& name);

/// Reads a file, or else the shipped job file of that name. Its data and plugin directories count from its own.
Description readJobFile(const std::filesystem::path& file);

/// The edit that gives LABEL.KEY a value. Its errors start with `place`.
Edit editOf(const std::string& key, const Edit::Value& value, const std::string& place);

/// The same, but it also takes job.select, job.inputRate and job.paths.NAME.KEY.
Description changeOf(const std::string& key, const Edit::Value& value, const std::string& place);

/// Parses LABEL.KEY=VALUE, as changeOf() takes it. Throws InputError.
Description parseSetting(const std::string& setting);

}  // namespace hitstream::job
