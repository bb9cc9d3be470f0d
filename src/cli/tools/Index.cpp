// hitstream index FILE...

#include <CLI/CLI.hpp>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/phase1/RawIndex.h"

namespace hitstream::indexing {
namespace {
using pixel::RawIndex;

constexpr unsigned kReadingThreads = 4;

void writeIndex(const std::string& file) {
  const RawIndex index = RawIndex::build(file, {kReadingThreads});
  if (index.events() == 0 && index.fault().empty()) throw InputError("{} is empty: it holds no event", file);
  index.save();
  std::string frames;
  if (index.frames() == 1) frames = " in one zstd frame, so a job decompresses the events before its own too";
  if (index.frames() > 1) frames = fmt::format(" in {} zstd frames", index.frames());
  report("{}: {} events, {} bytes{}", RawIndex::sidecarOf(file), index.events(), index.offset(index.events()), frames);
}

int run(const std::vector<std::string>& files) {
  int status = 0;
  for (const std::string& file : files) {
    try {
      writeIndex(std::filesystem::is_directory(file) ? (std::filesystem::path(file) / pixel::kRawFileName).string()
                                                     : file);
    } catch (const InputError&) {
      printLine(describe(std::current_exception()));
      status = 1;
    }
  }
  return status;
}

Subcommand::Action declare(CLI::App& command) {
  const auto files = std::make_shared<std::vector<std::string>>();
  command.add_option("FILE", *files, "Raw events, plain or compressed with zstd, or a data directory")->required();
  return [files] { return run(*files); };
}

const Subcommand kIndex("index", "Write FILE.index, which lets a job go straight to its events", &declare);

}  // namespace
}  // namespace hitstream::indexing
