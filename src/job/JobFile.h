#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/base/Parameters.h"

namespace hitstream {

inline constexpr std::int64_t kMaxThreads = 256;
inline constexpr std::int64_t kMaxStreams = 4096;
inline constexpr std::int64_t kMaxEventsPerLaunch = 1024;

/// What a table of a job file, or one --set, says about a module.
struct ModuleEdit {
  struct Setting {
    Parameters::Value value;
    /// Of a --set without quotes: the value as it was typed, which is what a parameter that is a string gets.
    std::optional<std::string> text{};
  };

  std::string label{};
  /// Empty to change a module that the job already has.
  std::string type{};
  /// The label of the module that this one is moved in front of, if any.
  std::string before{};
  std::optional<bool> enabled{};
  std::map<std::string, Setting> parameters{};
  std::map<std::string, std::string> inputs{};
  std::map<std::string, std::string> outputs{};
  /// As in ModuleConfig.
  std::string place{};
  std::map<std::string, std::string> places{};
};

/// What job files and flags say about a job. Whatever is empty was not given.
struct JobFile {
  /// Whether the edits start from the standard job, rather than from no module.
  bool fromStandard = true;
  std::optional<unsigned> threads{};
  std::optional<unsigned> streams{};
  std::optional<unsigned> eventsPerLaunch{};
  std::string data{};
  std::vector<std::string> plugins{};
  std::vector<ModuleEdit> edits{};
  /// The job files that were read.
  std::vector<std::string> files{};

  /// Adds what `later` says, which wins.
  void overlay(const JobFile& later);
};

/// Touches no file. Throws InputError, which starts with `name` and the line.
JobFile parseJobFile(std::string_view text, const std::string& name);

/// Parses LABEL.KEY=VALUE. Throws InputError.
ModuleEdit parseSetting(const std::string& setting);

/// Reads a file, or else the shipped job file of that name. Its data and plugin directories count from its own.
JobFile readJobFile(const std::filesystem::path& file);

}  // namespace hitstream
