#include "hitstream/phase1/ExpectedCounts.h"

#include <fmt/format.h>

#include <list>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/FileNames.h"

namespace hitstream::pixel {
namespace {

struct CountFile {
  const char* name;
  std::vector<std::uint32_t EventCounts::*> fields;
};

std::vector<CountFile> countFiles() {
  return {{kClusterCountsFileName, {&EventCounts::modules, &EventCounts::digis, &EventCounts::clusters}},
          {kTrackCountsFileName, {&EventCounts::tracks}},
          {kVertexCountsFileName, {&EventCounts::vertices}}};
}

}  // namespace

std::vector<EventCounts> readExpectedCounts(const std::filesystem::path& directory, std::optional<std::size_t> events) {
  std::vector<EventCounts> counts;
  for (const CountFile& file : countFiles()) {
    const auto bytes = readFile(directory / file.name);
    ByteReader reader((directory / file.name).string(), bytes);
    if (!events) events = bytes.size() / (file.fields.size() * sizeof(std::uint32_t));
    counts.resize(*events);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const std::string what = fmt::format("event {} of {}", i + 1, counts.size());
      for (const auto field : file.fields) counts[i].*field = reader.read<std::uint32_t>(what);
    }
  }
  return counts;
}

void writeExpectedCounts(const std::filesystem::path& directory, std::span<const EventCounts> counts) {
  makeDirectory(directory);
  std::list<OutputFile> outputs;
  for (const CountFile& file : countFiles()) {
    OutputFile& output = outputs.emplace_back(directory / file.name);
    for (const EventCounts& event : counts) {
      for (const auto field : file.fields) output.write(std::as_bytes(std::span(&(event.*field), 1)));
    }
  }
  for (OutputFile& output : outputs) output.commit();
}

}  // namespace hitstream::pixel
