#include "hitstream/generator/Generate.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "hitstream/base/AllowedCores.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/generator/EventGenerator.h"
#include "hitstream/generator/HitGenerator.h"
#include "hitstream/generator/InOrder.h"
#include "hitstream/generator/NominalDetector.h"
#include "hitstream/generator/Tables.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/Alignment.h"
#include "hitstream/phase1/FileNames.h"
#include "hitstream/phase1/RawFile.h"

namespace hitstream::generator {
namespace fs = std::filesystem;

namespace {

constexpr double kLeastTesla = 1e-6;
constexpr unsigned kMostGunParticles = 100'000;

/// Every file that the job may write, and the truth that it makes stale. The events come last.
std::vector<std::string> dataFileNames(const GeneratorJob& job) {
  std::vector<std::string> names;
  if (!job.detector) {
    names.assign(pixel::kCountFileNames.begin(), pixel::kCountFileNames.end());
    names.insert(names.end(), Conditions::kFileNames.begin(), Conditions::kFileNames.end());
  }
  names.insert(names.end(), {kVertexTruth.name, kParticleTruth.name, kCrossingTruth.name, kHitTruth.name});
  names.emplace_back(job.detector ? kHitsTable.name : pixel::kRawFileName);
  return names;
}

void checkRange(const char* option, Gun::Range range, double least, double most) {
  for (const double value : {range.low, range.high}) {
    if (std::isnan(value) || value < least || value > most) {
      throw InputError("{} is {}, but must be from {} to {}", option, value, least, most);
    }
  }
  if (range.low > range.high) throw InputError("{} is {}:{}, but must rise", option, range.low, range.high);
}

void checkValue(const char* option, double value, double least, double most) {
  checkRange(option, {value, value}, least, most);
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
  checkValue("--pileup", job.pileup, 0, kMaxPileup);
  if (job.field) {
    checkValue("--field", *job.field, -pixel::Detector::kMaxTesla, pixel::Detector::kMaxTesla);
    if (*job.field != 0 && std::abs(*job.field) < kLeastTesla) {
      throw InputError("--field is {} tesla, which is too weak to simulate; give 0", *job.field);
    }
  }
  if (job.gun) {
    checkValue("--particles", job.gun->particles, 1, kMostGunParticles);
    checkRange("--pt", job.gun->pt, 0.01, 1e4);
    checkRange("--eta", job.gun->eta, -8, 8);
    checkRange("--tip", job.gun->tip, 0, 100);
  }
  for (const double shift : job.beamError.shift) checkValue("--beamShift", shift, -100, 100);
  for (const double tilt : job.beamError.tilt) checkValue("--beamTilt", tilt, -0.1, 0.1);
  if (job.beamError.length) checkValue("--beamLength", *job.beamError.length, 0, 100);
  if (!job.deadModules.empty()) {
    checkValue("--deadModules", static_cast<double>(job.deadModules.runs().rbegin()->second), 0, pixel::kModules - 1);
  }
  if (job.threads > kMaxThreads) throw InputError("--threads is {}, but must be at most {}", job.threads, kMaxThreads);
  if (job.out.empty()) throw InputError("--out must name a directory");
  if (job.conditions && job.conditions->empty()) throw InputError("--conditions must name a directory");
  if (job.conditions && liesIn(job.out, *job.conditions)) {
    throw InputError("--out {} would write into the --conditions directory; choose one outside it", job.out.string());
  }
  for (const std::string& name : dataFileNames(job)) {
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
  explicit Staging(const fs::path& out) : out_(out), path_(out / fmt::format("generate.{}.part", Draft::tag())) {
    makeDirectory(out_);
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
  void publish(const std::vector<std::string>& names) const {
    fs::remove(out_ / names.back());
    for (const std::string& name : names) {
      fs::remove(out_ / name);
      if (fs::exists(path_ / name)) fs::rename(path_ / name, out_ / name);
    }
  }

 private:
  fs::path out_;
  fs::path path_;
};

EventGenerator simulatorFor(const GeneratorJob& job, Conditions conditions) {
  if (job.alignment) pixel::align(conditions.geometry, *job.alignment);
  for (pixel::Channel& channel : conditions.cabling.channels) {
    if (job.deadModules.contains(channel.module)) channel.masked = true;
  }
  const double field = job.field ? pixel::kGeVPerTeslaCm * *job.field : pixel::kNominalField;
  try {
    return EventGenerator(std::move(conditions), field, job.beamError);
  } catch (...) {
    rethrowWithContext(job.conditions.value_or("the nominal detector").string());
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
  std::string data;
  TruthRows truth;
};

/// `make` gives the Record of an event's number. `links` is the last table of TruthRows.
void writeEvents(const GeneratorJob& job, const fs::path& directory, DataFile data, DataFile links,
                 const std::function<Record(std::uint64_t)>& make) {
  OutputFile events(directory / data.name);
  events.write(data.header);
  std::list<OutputFile> tables;
  if (job.truth) {
    for (const DataFile& table : {kVertexTruth, kParticleTruth, links}) {
      tables.emplace_back(directory / table.name).write(table.header);
    }
  }
  const auto write = [&](const Record& record) {
    events.write(record.data);
    std::size_t index = 0;
    for (OutputFile& table : tables) table.write(record.truth[index++]);
  };
  const unsigned threads = job.threads != 0 ? job.threads : allowedCores();
  makeInOrder(job.events, threads, [&](std::uint64_t index) { return make(index + 1); }, write);
  events.commit();
  for (OutputFile& table : tables) table.commit();
}

void generateRawData(const GeneratorJob& job) {
  const Conditions told = job.conditions ? Conditions::read(*job.conditions) : buildDetector(nominalDescription());
  const EventGenerator simulator = simulatorFor(job, told);
  const Staging staging(job.out);
  if (job.conditions) {
    copyConditions(*job.conditions, staging.path());
  } else {
    told.write(staging.path());
  }
  writeEvents(job, staging.path(), {pixel::kRawFileName, ""}, kCrossingTruth, [&](std::uint64_t number) {
    const Event event = simulator.simulate(job.seed, number, job.pileup, job.gun);
    return Record{simulator.packer().pack(number, event.pixels),
                  job.truth ? tabulateTruth(simulator, number, event) : TruthRows{}};
  });
  if (job.addExpectedCounts) job.addExpectedCounts(staging.path());
  staging.publish(dataFileNames(job));
}

void generateHits(const GeneratorJob& job, pixel::Detector detector) {
  if (job.field) detector.field = {{0, static_cast<float>(*job.field)}};
  const HitGenerator simulator(detector, job.beamError);
  const Staging staging(job.out);
  writeEvents(job, staging.path(), kHitsTable, kHitTruth, [&](std::uint64_t number) {
    const Event event = simulator.simulate(job.seed, number, job.pileup, job.gun);
    return Record{tabulateHits(detector, number, event),
                  job.truth ? tabulateTruth(detector, number, event) : TruthRows{}};
  });
  staging.publish(dataFileNames(job));
}

}  // namespace

void generate(const GeneratorJob& job) try {
  check(job);
  if (job.detector) {
    generateHits(job, pixel::Detector::read(pixel::Detector::locate(*job.detector)));
  } else {
    generateRawData(job);
  }
} catch (const fs::filesystem_error& error) {
  throw InputError("cannot use {}: {}", error.path1().string(), error.code().message());
}

}  // namespace hitstream::generator
