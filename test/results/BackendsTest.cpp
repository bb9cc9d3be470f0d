// Runs the programs on the built-in sample. It is not in Python, so that it can run wherever the build is moved to.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "hitstream/base/Files.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/phase1/RawFile.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

std::string forShell(const fs::path& path) {
  std::string text = "'";
  for (const char c : path.string()) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

void runIn(const fs::path& directory, const std::string& program, const std::string& arguments) {
  makeDirectory(directory);
  const fs::path build = test::buildDirectory();
  const std::string command = "cd " + forShell(directory) + " && " + forShell(build / "bin" / program) + " --data " +
                              forShell(build / "share/hitstream/sample") + " --csv . --output r.h5 " + arguments +
                              " >log 2>&1";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  INFO(test::readText(directory / "log"));
  REQUIRE(status == 0);
}

void generate(const fs::path& directory, const std::string& arguments) {
  const std::string command = forShell(test::buildDirectory() / "bin/hitstream") + " generate --out " +
                              forShell(directory) + " " + arguments + " >/dev/null";
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
}

bool haveSameBytes(const fs::path& a, const fs::path& b) { return readFile(a) == readFile(b); }

void checkAgainstOneCore(const std::string& program) {
  const test::TemporaryDirectory folder;
  const std::string fromRaw = "--maxEvents 3 --keep hits,clusters,digis,errors";
  const std::string fromHits = "--maxEvents 3 --keep hits --hits ../raw/hits.csv";
  const std::string parallel = " --numberOfThreads 2 --numberOfStreams 2 --eventsPerLaunch 2";
  runIn(folder / "raw", "serial", fromRaw);
  runIn(folder / "raw-parallel", program, fromRaw + parallel);
  runIn(folder / "hits", "serial", fromHits);
  runIn(folder / "hits-parallel", program, fromHits + parallel);
  CHECK(haveSameBytes(folder / "raw/r.h5", folder / "raw-parallel/r.h5"));
  CHECK(haveSameBytes(folder / "hits/r.h5", folder / "hits-parallel/r.h5"));
  CHECK(haveSameBytes(folder / "raw/tracks.csv", folder / "hits-parallel/tracks.csv"));
  CHECK(fs::file_size(folder / "raw/tracks.csv") > 100'000);
}

void checkWorkOnDevice(const std::string& program) {
  const test::TemporaryDirectory folder;
  const std::string job = "--maxEvents 5 --tracks loose --eventsPerFile 3 --histogram --set histograms.file=h.txt";
  runIn(folder / "alone", "serial", job);
  runIn(folder / "parallel", program, job + " --numberOfThreads 2 --numberOfStreams 2 --eventsPerLaunch 2");
  for (const char* name : {"r.h5", "r.part000000.h5", "r.part000001.h5", "tracks.csv", "h.txt"}) {
    CHECK(haveSameBytes(folder / "alone" / name, folder / "parallel" / name));
  }
}

TEST_CASE("Loose tracks, a series and histograms have the bytes of one core") { checkWorkOnDevice("serial"); }

TEST_CASE("Loose tracks, a series and histograms have the bytes of one core on the GPU", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) return test::skip(gpus.problem);
  checkWorkOnDevice("cuda");
}

/// The further jets have more tracks than fit in shared memory, and than their room at first.
void checkTrigger(const std::string& program, const std::string& config, unsigned events) {
  const test::TemporaryDirectory folder;
  std::string job = fmt::format("--config {} --config trigger --maxEvents {} --skim s.zst", config, events);
  job += " --keep jets,ht,wide,wideHt --set job.paths.ZeroBias.prescale=3 --set stiffTracks.minPt=15";
  for (const char* key : {"type=TrackJets", "minHits=3", "minPt=0.1", "maxDz=99", "minJetPt=0", "outputs.jets=wide",
                          "outputs.ht=wideHt"}) {
    job += fmt::format(" --set wide.{}", key);
  }
  runIn(folder / "alone", "serial", job);
  runIn(folder / "parallel", program, job + " --numberOfThreads 2 --numberOfStreams 2 --eventsPerLaunch 2 --poison");
  for (const char* name : {"r.h5", "decisions.csv", "s.zst", "s.zst.events"}) {
    CHECK(haveSameBytes(folder / "alone" / name, folder / "parallel" / name));
  }
  CHECK(fs::file_size(folder / "alone/wide.csv") > 1000);
}

TEST_CASE("A trigger has the bytes of one core") { checkTrigger("serial", "default", 3); }

TEST_CASE("A trigger has the bytes of one core on the GPU", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) return test::skip(gpus.problem);
  checkTrigger("cuda", GENERATE("default", "best-physics", "general"), 20);
}

/// Returns what the job printed.
std::string checkSpread(const std::string& flags) {
  const test::TemporaryDirectory folder;
  runIn(folder / "alone", "serial", "--maxEvents 8");
  runIn(folder / "spread", "cuda",
        "--maxEvents 8 --stats --numberOfThreads 3 --numberOfStreams 2 --cpuStreams 1 " + flags);
  for (const char* name : {"r.h5", "hits.csv"}) CHECK(haveSameBytes(folder / "alone" / name, folder / "spread" / name));
  return test::readText(folder / "spread/log");
}

TEST_CASE("Further CPU streams do not show in the results") {
  CHECK(checkSpread("--backend cpu").find("with 3 concurrent events") != std::string::npos);
}

TEST_CASE("Two logical devices on one GPU and a CPU stream do not show in the results", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) return test::skip(gpus.problem);
  const std::string text = checkSpread("--devices 0,0");
  INFO(text);
  // A device has a row for its pinned memory only if it has drawn on that.
  for (const char* row : {"\n  gpu0Pinned ", "\n  gpu1Pinned ", "\n  cpu "}) CHECK(text.find(row) != std::string::npos);
}

TEST_CASE("Result files from raw data and from hits have the bytes of one core") { checkAgainstOneCore("serial"); }

TEST_CASE("Result files from raw data and from hits have the bytes of one core on the GPU", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) {
    test::skip(gpus.problem);
    return;
  }
  checkAgainstOneCore("cuda");
}

/// The events have stuck links, dead modules and a beam that is not where it was.
void checkGeneralFromRaw(const std::string& program, const std::string& pileup) {
  const test::TemporaryDirectory folder;
  generate(folder / "made",
           "--events 3 --noTruth --noExpected --beamShift 0.02,0,1 --deadModules 96-150 --pileup " + pileup);
  // A fragment in which every link sends error 25 is added to the first event, where it replaces the FED's own.
  std::vector<std::uint32_t> stuck{1200, 8 * 26, 1200 << 8, 0x5U << 28};
  for (std::uint32_t link = 1; link <= 48; ++link) stuck.push_back(link << 26 | 25 << 21);
  stuck.insert(stuck.end(), {0, 0xaU << 28 | 26});
  std::string raw = test::readText(folder / "made/raw.bin");
  ByteReader reader("raw.bin", std::as_bytes(std::span(raw)));
  const std::size_t end = pixel::RawEvent::read(reader, 1).bytes().size();
  raw.insert(end, reinterpret_cast<const char*>(stuck.data()), stuck.size() * sizeof(std::uint32_t));
  ++raw[0];
  std::ofstream(folder / "stuck.bin", std::ios::binary) << raw;

  const std::string job =
      "--config general --input ../stuck.bin --keep hits,errors --set cabling.deadModules=96-150 --writeBeamSpot b.bin";
  runIn(folder / "alone", "serial", job);
  runIn(folder / "parallel", program, job + " --numberOfThreads 2 --numberOfStreams 2 --eventsPerLaunch 2 --poison");
  for (const char* name : {"r.h5", "b.bin"}) CHECK(haveSameBytes(folder / "alone" / name, folder / "parallel" / name));
  CHECK(test::readText(folder / "parallel/log").find("48 of type 25") != std::string::npos);
  CHECK(fs::file_size(folder / "parallel/track_hits.csv") > 1000);
}

TEST_CASE("The general job's results from faulty raw data have the bytes of one core") {
  checkGeneralFromRaw("serial", "5");
}

TEST_CASE("The general job's results from faulty raw data have the bytes of one core on the GPU", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) return test::skip(gpus.problem);
  checkGeneralFromRaw("cuda", GENERATE("5", "50", "200"));
}

/// Bare points are expanded by a kernel, and the others arrive whole.
void checkDetectorHits(const std::string& program) {
  const test::TemporaryDirectory folder;
  generate(folder / "made", "--detector odd --events 3 --pileup 5");
  runIn(folder / "raw", "serial", "--config general --maxEvents 2");
  for (const std::string job : {"--detector odd --hits ../made/hits.csv", "--config general --hits ../raw/hits.csv"}) {
    const std::string flags = job + " --keep hits --overwrite --histogram --set histograms.file=h.txt";
    runIn(folder / "alone", "serial", flags);
    runIn(folder / "parallel", program, flags + " --numberOfThreads 2 --numberOfStreams 2 --eventsPerLaunch 2");
    for (const char* name : {"r.h5", "h.txt"})
      CHECK(haveSameBytes(folder / "alone" / name, folder / "parallel" / name));
    CHECK(fs::file_size(folder / "parallel/track_hits.csv") > 1000);
  }
}

TEST_CASE("The general job's results from hits have the bytes of one core") { checkDetectorHits("serial"); }

TEST_CASE("The general job's results from hits have the bytes of one core on the GPU", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) return test::skip(gpus.problem);
  checkDetectorHits("cuda");
}

/// Stiff tracks within 0.01 rad in the Phase-1 barrel. Each leaves a hit on several sensors of a layer.
std::string rowsOfJet(unsigned event, unsigned tracks, unsigned sensors) {
  std::mt19937 random(event);
  std::uniform_real_distribution<double> spread(-0.005, 0.005);
  std::string rows;
  for (unsigned track = 0; track < tracks; ++track) {
    const double phi = spread(random);
    const double slope = 0.1 + spread(random);
    const double turnPerCm = 0.05 * spread(random);
    constexpr std::array kRadii{2.9, 6.8, 10.9, 16.0};
    for (unsigned hit = 0; hit < kRadii.size() * sensors; ++hit) {
      const unsigned layer = hit / sensors;
      const double r = kRadii[layer] + 0.1 * (hit % sensors);
      const double at = phi + turnPerCm * r;
      rows += fmt::format("{},{},{},{},{}\n", event, layer, r * std::cos(at), r * std::sin(at), 1 + slope * r);
    }
  }
  return rows;
}

/// The total in a row of --stats.
std::uint64_t countOf(const fs::path& log, const std::string& name) {
  const std::string text = test::readText(log);
  std::uint64_t total = 0;
  std::istringstream(text.substr(text.find(name)).substr(name.size())) >> total;
  return total;
}

void checkBounds(const std::string& program) {
  const test::TemporaryDirectory folder;
  std::ofstream(folder / "jets.csv") << "event,layer,x,y,z\n"
                                     << rowsOfJet(1, 150, 1) << rowsOfJet(2, 40, 4) << rowsOfJet(3, 130, 3);
  std::string page =
      "unit = 'cm'\nfield = 2\n"
      "cylinders = { z = [-50, 50], thickness = 0.1, resolution = 0.001, material = 0.002, efficiency = 1 }\nlayers = "
      "[";
  for (unsigned layer = 0; layer < 32; ++layer) page += fmt::format("{{ r = {} }},", 3 + 0.5 * layer);
  std::ofstream(folder / "deep.toml") << page << "]\n";
  generate(folder / "deep", "--detector " + forShell(folder / "deep.toml") + " --events 2 --gun --particles 50");

  std::map<std::string, std::uint64_t> totals;
  for (const std::string job :
       {"--config general --hits ../jets.csv", "--detector ../deep.toml --hits ../deep/hits.csv"}) {
    CAPTURE(job);
    runIn(folder / "alone", "serial", job + " --stats --overwrite");
    runIn(folder / "parallel", program,
          job + " --stats --overwrite --numberOfThreads 2 --numberOfStreams 2 --eventsPerLaunch 2");
    CHECK(haveSameBytes(folder / "alone/r.h5", folder / "parallel/r.h5"));
    for (const char* name : {"crowdedWindows", "narrowedWindows", "droppedSeeds", "fullTracks"}) {
      CAPTURE(name);
      const std::uint64_t count = countOf(folder / "alone/log", name);
      CHECK(countOf(folder / "parallel/log", name) == count);
      totals[name] += count;
    }
  }
  for (const auto& [name, total] : totals) {
    INFO(name);
    CHECK(total > 0);
  }
}

TEST_CASE("The general job bounds its work as on one core") { checkBounds("serial"); }

TEST_CASE("The general job bounds its work as on one core on the GPU", "[gpu]") {
  if (const GpuSurvey gpus = surveyGpus(); gpus.count == 0) return test::skip(gpus.problem);
  checkBounds("cuda");
}

}  // namespace
}  // namespace hitstream
