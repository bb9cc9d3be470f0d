// hitstream merge -o OUT IN...

#include <CLI/CLI.hpp>
#include <map>
#include <set>

#include "hitstream/base/Error.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/phase1/RawIndex.h"
#include "hitstream/phase1/Skim.h"
#include "hitstream/results/HistogramRecord.h"
#include "hitstream/results/hdf5/ResultReader.h"

namespace hitstream::merge {
namespace fs = std::filesystem;

namespace {

struct Kind {
  const char* description;
  void (*merge)(const Request&);
};

Kind kindOf(const fs::path& path) {
  if (fs::is_directory(path)) return {"a folder", &mergeCsvFolders};
  if (!fs::is_regular_file(path)) throw InputError("cannot read {}: it is not a regular file", path.string());
  if (pixel::SkimList::find(path)) return {"a skim", &mergeSkims};
  if (results::isHdf5File(path)) return {"an HDF5 file", &mergeResultFiles};
  return {"not an HDF5 file or a folder", &mergeHistogramFiles};
}

void checkInputsDiffer(const std::vector<fs::path>& inputs) {
  std::map<fs::path, fs::path> given;
  for (const fs::path& path : inputs) {
    std::error_code error;
    const fs::path resolved = fs::canonical(path, error);
    if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
    if (const auto [earlier, isNew] = given.emplace(resolved, path); !isNew) {
      throw InputError("{} and {} overlap: they are the same file", earlier->second.string(), path.string());
    }
  }
}

int run(Request request) {
  if (request.output.empty()) throw InputError("the name of the output is empty");
  // A pattern such as histograms_* finds the records too, and the lists of skims.
  std::set<fs::path> records;
  for (const fs::path& path : request.inputs) {
    records.insert(
        {results::HistogramRecord::placeFor(path), pixel::SkimList::placeFor(path), pixel::RawIndex::sidecarOf(path)});
  }
  std::erase_if(request.inputs, [&](const fs::path& path) { return records.contains(path); });

  checkInputsDiffer(request.inputs);
  const Kind kind = kindOf(request.inputs.front());
  for (const fs::path& path : request.inputs) {
    if (const Kind other = kindOf(path); other.merge != kind.merge) {
      throw InputError("{} is {}, but {} is {}; merge each kind by itself", request.inputs.front().string(),
                       kind.description, path.string(), other.description);
    }
  }
  kind.merge(request);
  return 0;
}

Subcommand::Action declare(CLI::App& command) {
  struct Arguments {
    std::string output;
    std::vector<std::string> inputs;
    bool overwrite = false;
    bool refuseGaps = false;
  };
  const auto given = std::make_shared<Arguments>();
  command.add_option("IN", given->inputs, "HDF5 result files, histogram files, CSV folders or skims, in any order")
      ->required();
  command.add_option("-o,--output", given->output, "The file or folder to write")->required();
  command.add_flag("--overwrite", given->overwrite, "Replace an existing output");
  command.add_flag("--refuseGaps", given->refuseGaps, "Fail unless every event of the job's input is covered");
  return [given] {
    return run({given->output, {given->inputs.begin(), given->inputs.end()}, given->overwrite, given->refuseGaps});
  };
}

const Subcommand kMerge("merge", "Join the results of the shards of a job", &declare);

}  // namespace

void checkOutputFile(const fs::path& file, const std::vector<fs::path>& inputs, bool overwrite) {
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(file, ignored))) return;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(file, input, ignored)) {
      throw InputError("cannot write {}: it is the input {}", file.string(), input.string());
    }
  }
  if (!fs::is_regular_file(file, ignored)) {
    throw InputError("cannot write {}: it exists, and is not a regular file", file.string());
  }
  if (!overwrite) throw InputError("{} already exists; --overwrite replaces it", file.string());
}

}  // namespace hitstream::merge
