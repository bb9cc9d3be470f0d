#include "hitstream/framework/Module.h"

#include <sstream>

namespace hitstream {

Declarations*& Module::underConstruction() {
  thread_local Declarations* declarations = nullptr;  // NOLINT(misc-use-internal-linkage): it is local
  return declarations;
}

Module::Module() : declarations_(underConstruction()) {
  if (declarations_ == nullptr) throw Error("a module was constructed outside the registry");
}

Capacity Module::capacity(const std::string& what, const std::string& limitName, std::uint32_t limit,
                          std::uint32_t ceiling) {
  const About about{fmt::format("an event with more {} is refused", what), "", 1, static_cast<double>(ceiling)};
  return Capacity(
      declarations_->capacities.emplace_back(CapacityInfo{what, limitName, parameter(limitName, limit, about)}));
}

void Module::dormantInput(const std::string& name) { declarations_->dormantInputs.push_back(name); }

std::filesystem::path Module::usesFile(const FileUse& file) {
  if (!file.path.empty()) declarations_->files.push_back(file);
  return file.path;
}

std::filesystem::path Module::inputFile(const std::string& name, const std::string& fallback, About about) {
  return usesFile({FileUse::Kind::Input, parameter(name, fallback, std::move(about))});
}

std::vector<std::string> Module::inputFiles(const std::string& name, const std::string& fallback, About about) {
  const auto given = parameter<Setting>(name, fallback, std::move(about));
  declarations_->parameters.back().takesList = true;
  std::vector<std::string> files;
  if (const auto* text = given.getIf<std::string>()) {
    std::istringstream lines(*text);
    for (std::string line; std::getline(lines, line);) files.push_back(line);
  } else {
    files = given.as<std::vector<std::string>>(name);
  }
  std::erase(files, "");
  // The shell may have opened a file as standard input.
  for (const std::string& file : files) usesFile({FileUse::Kind::Input, file == "-" ? "/dev/stdin" : file});
  return files;
}

std::filesystem::path Module::outputFile(const std::string& name, const std::string& fallback, About about) {
  return usesFile({FileUse::Kind::Output, parameter(name, fallback, incidental(std::move(about)))});
}

JobRecord Module::jobRecord() {
  const auto text = [this](const char* name, const char* description, Bearing bearing) {
    return parameter<std::string>(name, "", {.description = description, .bearing = bearing});
  };
  return {text("data", "the data directory, whose path and checksums are recorded", Bearing::Results),
          text("job", "the text of the job, to be recorded", Bearing::JobText),
          text("conditions", "the conditions files that the job reads, one a line", Bearing::JobInputs)};
}

std::uint64_t Source::positionOf(std::uint64_t number) const {
  if (number == 0) throw InputError("the list of events holds '0', which is not an event number; they start at 1");
  return number - 1;
}

}  // namespace hitstream
