#include "hitstream/results/Provenance.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Version.h"
#include "hitstream/phase1/DataDirectory.h"

namespace hitstream::results {

Provenance Provenance::of(const std::string& job, const std::string& data, const std::string& conditionsFiles) {
  std::vector<std::filesystem::path> read;
  std::istringstream lines(conditionsFiles);
  for (std::string line; std::getline(lines, line);) read.emplace_back(line);
  return {version(), job, data.empty() ? "" : std::filesystem::weakly_canonical(std::filesystem::absolute(data)),
          conditionsChecksums(data, read)};
}

void Provenance::complete(const InputIdentity& input, const Coverage& covered, bool wasInterrupted) {
  if (input.events) inputEvents = static_cast<std::int64_t>(*input.events);
  if (input.checksum) inputChecksum = fmt::format("{:08x}", *input.checksum);
  if (input.sizes) inputSizes = fmt::format("{:016x}", *input.sizes);
  coveredEvents = covered.text();
  interrupted = wasInterrupted ? 1 : 0;
}

std::string Provenance::gaps() const {
  if (!coveredEvents) return "";
  const Coverage covered(*coveredEvents);
  const auto entries = static_cast<std::uint64_t>(std::max<std::int64_t>(inputEvents, 0));
  if (isFromHits()) {
    if (covered.size() >= entries) return "";
    return fmt::format("{} of the {} events of the input", entries - covered.size(), entries);
  }
  const Coverage lacking = covered.gaps(1, std::max(entries, covered.empty() ? 0 : covered.runs().rbegin()->second));
  return lacking.empty() ? "" : fmt::format("events {} ({} in all)", lacking.brief(), lacking.size());
}

std::string Provenance::repeatableJob() const {
  const Coverage covered(coveredEvents.value_or(""));
  constexpr std::string_view kHeading = "[job]\n";
  // A list of events cannot be empty.
  if (gaps().empty() || covered.empty() || !job.starts_with(kHeading)) return job;
  return std::string(job).insert(kHeading.size(), fmt::format("events = \"{}\"\n", covered.text()));
}

std::string checksumLine(const std::filesystem::path& file) {
  return fmt::format("{:08x} {}\n", checksumOf(readFile(file)), file.filename().string());
}

std::string conditionsChecksums(const std::filesystem::path& directory,
                                const std::vector<std::filesystem::path>& read) {
  std::string lines;
  const auto add = [&](const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) return;
    lines += checksumLine(file);
  };
  std::set<std::filesystem::path> others(read.begin(), read.end());
  for (const char* name : pixel::kConditionsFileNames) {
    const auto isIt = [&](const std::filesystem::path& file) { return file.filename() == name; };
    for (const std::filesystem::path& file : others) {
      if (isIt(file)) add(file);
    }
    if (std::erase_if(others, isIt) == 0 && !directory.empty()) add(directory / name);
  }
  std::ranges::for_each(others, add);
  return lines;
}

}  // namespace hitstream::results
