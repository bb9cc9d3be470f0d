#include "hitstream/generator/Generate.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/generator/EventGenerator.h"
#include "hitstream/generator/InOrder.h"
#include "hitstream/generator/NominalDetector.h"
#include "hitstream/generator/Truth.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/FileNames.h"
#include "hitstream/phase1/RawFile.h"

namespace hitstream::generator {
namespace fs = std::filesystem;

namespace {

/// Every file that a data directory can have. The events come last.
std::vector<std::string> dataFileNames() {
  std::vector<std::string> names(pixel::kCountFileNames.begin(), pixel::kCountFileNames.end());
  names.insert(names.end(), Conditions::kFileNames.begin(), Conditions::kFileNames.end());
  for (const TruthTable& table : kTruthTables) names.emplace_back(table.fileName);
  names.emplace_back(pixel::kRawFileName);
  return names;
}

bool liesIn(const fs::path& path, const fs::path& directory) {
  std::error_code missing;
  for (fs::path above = fs::weakly_canonical(fs::absolute(path));; above = above.parent_path()) {
    if (fs::equivalent(above, directory, missing)) return true;
    if (!above.has_relative_path()) return false;
  }
}

void check(const GeneratorJob& job) {
  if (job.events == 0) throw InputError("--events must be at least 1");
  if (std::isnan(job.pileup) || job.pileup < 0 || job.pileup > kMaxPileup) {
    throw InputError("--pileup is {}, but must be from 0 to {}", job.pileup, kMaxPileup);
  }
  if (job.threads > kMaxThreads) throw InputError("--threads is {}, but must be at most {}", job.threads, kMaxThreads);
  if (job.out.empty()) throw InputError("--out must name a directory");
  if (job.conditions && job.conditions->empty()) throw InputError("--conditions must name a directory");
  if (job.conditions && liesIn(job.out, *job.conditions)) {
    throw InputError("--out {} would write into the --conditions directory; choose one outside it", job.out.string());
  }
  for (const std::string& name : dataFileNames()) {
    const fs::file_status status = fs::symlink_status(job.out / name);
    if (fs::is_directory(status)) throw InputError("{} is a directory", (job.out / name).string());
    if (fs::exists(status) && !job.overwrite) {
      throw InputError("{} already holds {}; give --overwrite to replace its data", job.out.string(), name);
    }
  }
}

/// A directory inside the output directory, where the files lie until all are complete.
class Staging {
 public:
  explicit Staging(const fs::path& out) : out_(out), path_(out / fmt::format("generate.{}.part", getpid())) {
    makeDirectory(out_);
    fs::remove_all(path_);
    makeDirectory(path_);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  /// The events go first and come last, so that no reader finds them among the files of another data set.
  void publish() const {
    fs::remove(out_ / pixel::kRawFileName);
    for (const std::string& name : dataFileNames()) {
      fs::remove(out_ / name);
      if (fs::exists(path_ / name)) fs::rename(path_ / name, out_ / name);
    }
  }

 private:
  fs::path out_;
  fs::path path_;
};

EventGenerator simulatorFor(const std::optional<fs::path>& directory) {
  if (!directory) return EventGenerator(buildDetector(nominalDescription()));
  Conditions conditions = Conditions::read(*directory);
  try {
    return EventGenerator(std::move(conditions));
  } catch (...) {
    rethrowWithContext(directory->string());
  }
}

void copyConditions(const fs::path& from, const fs::path& to) {
  for (const char* name : Conditions::kFileNames) {
    OutputFile file(to / name);
    file.write(readFile(from / name));
    file.commit();
  }
}

struct Record {
  std::string raw;
  TruthRows truth;
};

void writeEvents(const GeneratorJob& job, const EventGenerator& simulator, const fs::path& directory) {
  OutputFile raw(directory / pixel::kRawFileName);
  std::list<OutputFile> tables;
  if (job.truth) {
    for (const TruthTable& table : kTruthTables) tables.emplace_back(directory / table.fileName).write(table.header);
  }
  const auto make = [&](std::uint64_t index) {
    const std::uint64_t number = index + 1;
    const Event event = simulator.simulate(job.seed, number, job.pileup);
    return Record{simulator.packer().pack(number, event.pixels),
                  job.truth ? tabulateTruth(simulator.conditions(), number, event) : TruthRows{}};
  };
  const auto write = [&](const Record& record) {
    raw.write(record.raw);
    std::size_t index = 0;
    for (OutputFile& table : tables) table.write(record.truth[index++]);
  };
  const unsigned threads = job.threads != 0 ? job.threads : std::max(1U, std::thread::hardware_concurrency());
  makeInOrder(job.events, threads, make, write);
  raw.commit();
  for (OutputFile& table : tables) table.commit();
}

}  // namespace

void generate(const GeneratorJob& job) try {
  check(job);
  const EventGenerator simulator = simulatorFor(job.conditions);
  const Staging staging(job.out);
  if (job.conditions) {
    copyConditions(*job.conditions, staging.path());
  } else {
    simulator.conditions().write(staging.path());
  }
  writeEvents(job, simulator, staging.path());
  if (job.addExpectedCounts) job.addExpectedCounts(staging.path());
  staging.publish();
} catch (const fs::filesystem_error& error) {
  throw InputError("cannot use {}: {}", error.path1().string(), error.code().message());
}

}  // namespace hitstream::generator
