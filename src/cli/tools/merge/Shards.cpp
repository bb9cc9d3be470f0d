#include "hitstream/cli/tools/merge/Shards.h"

#include <limits>
#include <sstream>
#include <tuple>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"

namespace hitstream::merge {
namespace {
using results::Provenance;

[[noreturn]] void refuseDifference(const Shard& a, const Shard& b, std::string_view what, std::string_view inA,
                                   std::string_view inB) {
  throw InputError("{} and {} differ in {}:\n  {}: {}\n  {}: {}", a.path, b.path, what, a.path, inA, b.path, inB);
}

/// The lines that are not blank. Each has the heading of its table before it, if there is one.
std::vector<std::string> headedLines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  std::string heading;
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with('[')) {
      heading = line + ' ';
    } else if (!line.empty()) {
      lines.push_back(heading + line);
    }
  }
  return lines;
}

/// Without the path of a table of hits, where a checksum stands for that.
std::vector<std::string> jobLines(const Provenance& made) {
  std::vector<std::string> lines = headedLines(made.job);
  const auto giver =
      std::ranges::find_if(lines, [](const auto& line) { return line.find("] outputs.hits = ") != std::string::npos; });
  if (giver == lines.end() || !made.isFromHits()) return lines;
  const std::string path = giver->substr(0, giver->find("outputs.hits = ")) + "file = ";
  std::erase_if(lines, [&](const std::string& line) { return line.starts_with(path); });
  return lines;
}

void checkLines(const Shard& a, const Shard& b, std::string_view what, const std::vector<std::string>& ofA,
                const std::vector<std::string>& ofB) {
  const auto [inA, inB] = std::ranges::mismatch(ofA, ofB);
  if (inA == ofA.end() && inB == ofB.end()) return;
  constexpr const char* kEnd = "nothing more";
  refuseDifference(a, b, what, inA != ofA.end() ? *inA : kEnd, inB != ofB.end() ? *inB : kEnd);
}

void checkSameJob(const Shard& a, const Shard& b) {
  if (a.made.release != b.made.release) {
    refuseDifference(a, b, "the release that wrote them", a.made.release, b.made.release);
  }
  if (a.made.trackQuality != b.made.trackQuality) {
    refuseDifference(a, b, "their tracks", a.made.trackQuality.value_or("all"), b.made.trackQuality.value_or("all"));
  }
  checkLines(a, b, "their jobs", jobLines(a.made), jobLines(b.made));
  checkLines(a, b, "their conditions", headedLines(a.made.conditions), headedLines(b.made.conditions));
}

/// The value of a member in those shards that know it. `describe` puts one into words.
template <class T, class Describe>
T agreedOnInput(std::span<const Shard> shards, T Provenance::* member, Describe describe) {
  T unknown = Provenance{}.*member;
  const Shard* first = nullptr;
  for (const Shard& shard : shards) {
    if (shard.made.*member == unknown) continue;
    if (first == nullptr) first = &shard;
    if (first->made.*member != shard.made.*member) {
      refuseDifference(*first, shard, "their inputs", describe(first->made.*member), describe(shard.made.*member));
    }
  }
  if (first == nullptr) return unknown;
  return first->made.*member;
}

/// Orders the shards by their first events, and otherwise by nothing that depends on the command line.
auto rankOf(const Shard& shard) {
  const auto& runs = shard.covered.runs();
  return std::tuple(runs.empty() ? std::numeric_limits<std::uint64_t>::max() : runs.begin()->first, shard.made.data,
                    shard.made.job);
}

}  // namespace

Coverage joinCoverage(std::span<const Shard> shards) {
  Coverage all;
  for (const Shard& shard : shards) {
    if (!all.commonWith(shard.covered).empty()) {
      const Shard& earlier = *std::ranges::find_if(
          shards, [&](const Shard& other) { return !other.covered.commonWith(shard.covered).empty(); });
      throw InputError("{} and {} overlap: both have events {}", earlier.path, shard.path,
                       earlier.covered.commonWith(shard.covered).brief());
    }
    all += shard.covered;
  }
  return all;
}

Provenance joinProvenance(std::span<const Shard> shards) {
  for (const Shard& shard : shards.subspan(1)) checkSameJob(shards.front(), shard);
  Provenance whole = std::ranges::min_element(shards, {}, rankOf)->made;
  whole.inputEvents = agreedOnInput(shards, &Provenance::inputEvents,
                                    [](std::int64_t count) { return fmt::format("{} events", count); });
  whole.inputChecksum = agreedOnInput(shards, &Provenance::inputChecksum,
                                      [](const auto& checksum) { return "checksum " + checksum.value_or(""); });
  whole.inputSizes = agreedOnInput(shards, &Provenance::inputSizes, [](const auto& digest) {
    return fmt::format("events whose sizes, in their order, give {}", digest.value_or(""));
  });
  whole.coveredEvents = joinCoverage(shards).text();
  // Another shard may have done what an interrupted one left.
  const bool complete = whole.inputEvents != Provenance::kUnknown && whole.gaps().empty();
  const bool interrupted = std::ranges::any_of(shards, [](const Shard& shard) { return shard.made.interrupted != 0; });
  whole.interrupted = interrupted && !complete ? 1 : 0;
  return whole;
}

void reportGaps(const Provenance& whole, bool refuse) {
  if (const std::string gaps = whole.gaps(); !gaps.empty()) {
    if (refuse) throw InputError("the inputs lack {}", gaps);
    report("Warning: the inputs lack {}", gaps);
  }
  if (whole.inputEvents == Provenance::kUnknown) {
    constexpr const char* kOpenEnd = "no input says how many events there are, so a gap at the end would not show";
    if (refuse) throw InputError(kOpenEnd);
    report("Warning: {}", kOpenEnd);
  }
}

}  // namespace hitstream::merge
