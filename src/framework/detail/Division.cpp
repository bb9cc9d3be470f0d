#include "hitstream/framework/detail/Division.h"

#include <fmt/ranges.h>

#include <fstream>
#include <numeric>

#include "hitstream/base/Files.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream {
namespace {
constexpr const char* kTallyFileName = "tally";
}  // namespace

Division::Division(const Schedule& schedule, bool gathers)
    : modules_(schedule.nodes().size()), paths_(schedule.menu() != nullptr ? schedule.menu()->paths().size() : 0) {
  for (std::size_t i = 0; i < modules_; ++i) {
    const Schedule::Node& node = schedule.nodes()[i];
    if (auto* module = dynamic_cast<Divisible*>(&node.adapter().module())) {
      members_.push_back({module, node.label(), std::to_string(i)});
    } else if (node.adapter().hasFinish()) {
      throw InputError(
          "module '{}' cannot be part of a job that is done in ranges: its type {} has a finish(), which would miss "
          "the events of other processes. Derive it from Divisible too, with empty functions if finish() only tidies",
          node.label(), node.instance.declarations->config.type);
    }
  }
  for (const Member& member : members_) member.module->divide(gathers);
}

void Division::forEach(void (Divisible::*call)(const std::filesystem::path&),
                       const std::filesystem::path& folder) const {
  for (const Member& member : members_) {
    try {
      (member.module->*call)(folder / member.folder);
    } catch (...) {
      rethrowWithContext(fmt::format("module '{}'", member.label));
    }
  }
}

std::uint64_t Division::grain() const {
  std::uint64_t grain = 1;
  for (const Member& member : members_) grain = std::lcm(grain, member.module->grain());
  return grain;
}

void Division::beginRange(const std::filesystem::path& folder, std::optional<std::uint64_t> first) const {
  for (const Member& member : members_) {
    makeDirectory(folder / member.folder);
    if (first) member.module->locateRange(*first);
  }
  forEach(&Divisible::beginRange, folder);
}

void Division::endRange(const std::filesystem::path& folder, const Tally& tally) const {
  forEach(&Divisible::endRange, folder);
  std::string text = fmt::format("{} {} {}\n", tally.events, tally.refused, tally.redone);
  for (std::size_t i = 0; i < modules_; ++i) {
    text += i < tally.passed.size() ? fmt::format("{} {}\n", tally.passed[i], tally.rejected[i]) : "0 0\n";
  }
  PathCounts paths(paths_);
  paths += tally.paths;
  if (paths_ != 0) text += fmt::format("{}\n{}\n", fmt::join(paths.alone, " "), fmt::join(paths.together, " "));
  OutputFile file(folder / kTallyFileName);
  file.write(text);
  file.commit();
}

Tally Division::gather(const std::filesystem::path& folder) const {
  Tally tally{.passed = std::vector<std::uint64_t>(modules_), .rejected = std::vector<std::uint64_t>(modules_)};
  std::ifstream file(folder / kTallyFileName);
  file >> tally.events >> tally.refused >> tally.redone;
  for (std::size_t i = 0; i < modules_; ++i) file >> tally.passed[i] >> tally.rejected[i];
  tally.paths = PathCounts(paths_);
  for (std::uint64_t& count : tally.paths.alone) file >> count;
  for (std::uint64_t& count : tally.paths.together) file >> count;
  if (!file) throw InputError("{} is missing or damaged", (folder / kTallyFileName).string());
  forEach(&Divisible::gather, folder);
  return tally;
}

}  // namespace hitstream
