#include "hitstream/cli/FlagEdits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "hitstream/base/Log.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/Page.h"
#include "hitstream/results/Tables.h"
#include "hitstream/results/hdf5/ResultReader.h"

namespace hitstream {
namespace {

/// One row of the table: if a flag is given, the module that it adds or changes, and the parameters that it sets.
struct FlagEdit {
  bool given;
  const char* flag;
  /// Both empty for the source.
  const char* label;
  const char* type;
  Setting::Table parameters{};
  Setting::Table defaults{};
  bool onlyIfItFits = false;
  bool beforeFilters = false;
  bool onlyIfPresent = false;
};

Setting countOf(std::optional<std::uint64_t> count) { return Setting::of(count.value_or(0)); }

/// One name stays a string, as the job that a result file records has always had it.
Setting namesOf(const std::vector<std::string>& files) {
  return files.size() == 1 ? Setting(files.front()) : Setting::of(files);
}

/// In the order in which the modules run. A failed validation ends the job: the tables are still written, to show why,
/// but the later files are not.
std::vector<FlagEdit> tableOf(const Flags& flags, Program program) {
  constexpr std::int64_t kTracksForBeamSpot = 1024;
  const bool works = !flags.empty;
  const bool hasOutput = !flags.output.empty();
  const bool hasSkim = !flags.skim.empty();
  const bool hasCsv = !flags.csv.empty();
  const std::string kept = fmt::format("{}", fmt::join(flags.keep, ","));
  // Beside --output, the CSV folder gets none of the large standard tables that it never had.
  std::set<std::string> forCsv = flags.keep;
  if (hasOutput)
    std::erase_if(forCsv, [](const std::string& name) { return results::findStandardTable(name) != nullptr; });
  const std::string keptInCsv = fmt::format("{}", fmt::join(forCsv, ","));
  const Setting::Table quality = flags.tracks.empty() ? Setting::Table{} : Setting::Table{{"quality", flags.tracks}};
  const auto selects = [&](const char* label, const char* type) {
    return FlagEdit{!flags.tracks.empty(), "--tracks", label, type, quality, {}, false, false, true};
  };
  const std::string histograms = fmt::format("histograms_{}.txt", nameOf(program));
  return {
      {!flags.hits.empty(), "--hits", "", "", {{"file", namesOf(flags.hits)}}},
      {!flags.input.empty(), "--input", "", "", {{"input", namesOf(flags.input)}}},
      {flags.follow, "--follow", "", "", {{"follow", true}}},
      {flags.preload, "--preload", "", "", {{"preload", true}}},
      {flags.preloadLimit.has_value(), "--preloadLimit", "", "", {{"preloadLimit", countOf(flags.preloadLimit)}}},
      {!flags.events.empty(), "--events", "", "", {{"events", flags.events}}},
      {flags.skipEvents.has_value(), "--skipEvents", "", "", {{"skipEvents", countOf(flags.skipEvents)}}},
      {!flags.shard.empty(), "--shard", "", "", {{"shard", flags.shard}}},
      {flags.jobEvents.has_value(), "--maxEvents", "", "", {{"jobEvents", countOf(flags.jobEvents)}}},
      {!flags.saveFailed.empty(), "--saveFailed", "", "", {{"saveFailed", flags.saveFailed}}},

      {flags.stats, "--stats", "stats", "StageCounts", {}, {{"search", true}, {"shortcuts", false}}, true, true},
      {flags.stats, "--stats", "stats", "StageCounts", {}, {{"search", false}, {"shortcuts", true}}, true, true},
      {flags.stats, "--stats", "stats", "StageCounts", {}, {{"search", false}}, true, true},
      {flags.transfer, "--transfer", "tracksToHost", "TracksToHost", quality, {}, true},
      selects("tracksToHost", "TracksToHost"),
      {flags.transfer, "--transfer", "trackHitsToHost", "TrackHitsToHost", {}, {}, true},
      {flags.transfer, "--transfer", "verticesToHost", "VerticesToHost", {}, {}, true},
      {hasCsv, "--csv", "csv", "CsvOutput", {{"directory", flags.csv}}},
      selects("csv", "CsvOutput"),
      {hasCsv && !keptInCsv.empty(), "--keep", "csv", "CsvOutput", {{"keep", keptInCsv}}},
      {hasOutput, "--output", "output", "Hdf5Output", {{"file", flags.output}}},
      {hasOutput && !kept.empty(), "--keep", "output", "Hdf5Output", {{"keep", kept}}},
      selects("output", "Hdf5Output"),
      {flags.eventsPerFile.has_value(),
       "--eventsPerFile",
       "output",
       "Hdf5Output",
       {{"eventsPerFile", countOf(flags.eventsPerFile)}}},
      {flags.secondsPerFile > 0,
       "--secondsPerFile",
       "output",
       "Hdf5Output",
       {{"secondsPerFile", flags.secondsPerFile}}},
      {hasOutput && flags.overwrite, "--overwrite", "output", "Hdf5Output", {{"overwrite", true}}},
      {hasSkim, "--skim", "skim", "SkimOutput", {{"file", flags.skim}}},
      {hasSkim && flags.overwrite, "--overwrite", "skim", "SkimOutput", {{"overwrite", true}}},
      {works && flags.validation, "--validation", "validation", "CountValidator"},
      {works && flags.histogram, "--histogram", "histograms", "Histograms", {}, {{"file", histograms}}},
      {!flags.writeBeamSpot.empty(),
       "--writeBeamSpot",
       "beam",
       "BeamFit",
       {{"file", flags.writeBeamSpot}},
       {{"tracks", kTracksForBeamSpot}},
       false,
       true},
      {!flags.writeExpected.empty(),
       "--writeExpected",
       "expected",
       "ExpectedOutput",
       {{"directory", flags.writeExpected}}},
  };
}

constexpr const char* kDetectorLabel = "detector";

/// The last value that the job's edits give a parameter of this module, or of any if `label` is empty.
std::optional<std::string> givenIn(const job::Description& job, const std::string& label, const std::string& name) {
  for (const job::Edit& edit : std::views::reverse(job.edits)) {
    const auto given = edit.parameters.find(name);
    if (given == edit.parameters.end() || (!label.empty() && edit.label != label)) continue;
    return given->second.text ? *given->second.text : given->second.value.as<std::string>(name);
  }
  return std::nullopt;
}

/// The data directory that the job names, if any.
std::string dataOf(const job::Description& job) {
  return job.data.empty() ? givenIn(job, "", "data").value_or("") : job.data;
}

/// The beam spot that the job of a result file was given, or an empty name. Nothing for another kind of file.
std::optional<std::string> beamSpotOf(const std::string& file) {
  if (!std::filesystem::is_regular_file(file) || !results::isHdf5File(file)) return {};
  const results::Provenance made = results::ResultReader(file).provenance();
  const std::filesystem::path spot = givenIn(job::parseJobFile(made.job, file), "beamSpot", "file").value_or("");
  if (spot.empty() || (exists(spot) && made.conditions.find(results::checksumLine(spot)) != std::string::npos))
    return spot.string();
  throw InputError("the hits of {} count from the beam spot {}, which is gone or has changed; give it as source.origin",
                   file, spot.string());
}

/// Whichever beam spot the job is given, the hits of results count from that of their own job, and other Phase-1 hits
/// from that of the data directory.
void keepOriginOfHits(job::Description& job, const std::vector<std::string>& files, bool onPhase1) {
  if (givenIn(job, "", "origin")) return;
  const std::optional<std::string> ofResults = beamSpotOf(files.front());
  std::string origin = ofResults.value_or("");
  for (const std::string& file : files | std::views::drop(1)) {
    if (beamSpotOf(file).value_or("") != origin)
      throw InputError("the hits of {} and {} count from different beam spots", files.front(), file);
  }
  if (origin.empty() && !givenIn(job, "beamSpot", "file").value_or("").empty()) {
    if (!onPhase1 && ofResults) {
      throw InputError("the hits of {} count from the beam of the page; with beamSpot.file, give the original hits",
                       files.front());
    }
    const std::filesystem::path data = dataOf(job).empty() ? std::string(job.dataDirectory()) : dataOf(job);
    if (onPhase1) origin = data / pixel::BeamSpot::kFileName;
  }
  for (job::Edit& edit : job.edits) {
    if (edit.type == "HitsSource" && !origin.empty()) edit.defaults.emplace("origin", origin);
  }
}

/// Makes the source read the hits of a page. The data directory then gives only what suits that.
void readHitsOfPage(job::Description& job, const std::vector<std::string>& files, const std::string& page,
                    bool isPhase1) {
  const std::filesystem::path data = dataOf(job);
  const auto holds = [&](const char* file) { return !data.empty() && exists(data / file); };
  const bool geometry = isPhase1 && (!data.empty() || page == pixel::kPhase1Page);
  // The beam spot of Phase-1 data says nothing of another detector.
  const bool beamOfPage = !geometry && (data.empty() || holds(pixel::Geometry::kFileName));
  const bool listsDead = !givenIn(job, "cabling", "deadModules").value_or("").empty();
  if (listsDead && !geometry) throw InputError("cabling.deadModules needs Phase-1, and the detector is {}", page);
  const bool cabling =
      listsDead || (geometry && holds(pixel::CablingMap::kFileName) && holds(pixel::FedList::kFileName));
  keepOriginOfHits(job, files, geometry);

  constexpr std::array kCablingTypes{"CablingFile", "FedListFile"};
  std::vector<job::Edit> kept;
  for (job::Edit& edit : job.edits) {
    if (edit.type == "HitsSource") {
      edit.type = "DetectorHitsSource";
      edit.defaults.emplace("geometry", geometry);
    }
    if (edit.type == "GeometryFile" && !geometry) edit.enabled = false;
    if (edit.type == "DeadParts" && !cabling) edit.type = "NoDeadParts";
    if (edit.type == "BeamSpotFile" && beamOfPage) edit.type = "BeamOfPage";
    if (cabling && std::ranges::count(kCablingTypes, edit.type) != 0)
      kept.push_back({.label = edit.label, .enabled = true});
  }
  job.edits.insert(job.edits.end(), kept.begin(), kept.end());
}

/// Puts a source of hits in place of any of raw data from the start, so that its parameters can be set, and leaves out
/// what only raw data needs.
void startFromHits(std::vector<job::Edit>& edits) {
  constexpr std::array kRawDataTypes{"FedListFile",  "CablingFile", "GainsFile",
                                     "RawToCluster", "RecHits",     "ErrorSummary"};
  std::map<std::string, std::string> types;
  for (job::Edit& edit : edits) {
    if (!edit.type.empty()) types[edit.label] = edit.type;
    if (edit.type != "RawSource") continue;
    edit.type = "HitsSource";
    edit.outputs.clear();
    for (const char* name : {"input", "follow", "preload", "preloadLimit", "readers", "saveFailed"})
      edit.parameters.erase(name);
  }
  for (const auto& [label, type] : types) {
    if (std::ranges::count(kRawDataTypes, type) != 0) edits.push_back({.label = label, .enabled = false});
  }
}

}  // namespace

bool hasDetector(const job::Description& job) {
  return std::ranges::any_of(
      job.edits, [](const job::Edit& edit) { return edit.label == kDetectorLabel && edit.type == "DetectorPage"; });
}

void chooseDetector(const std::string& name, job::Description& job) {
  if (name.empty() || (name == pixel::kPhase1Page && !hasDetector(job))) return;
  if (!hasDetector(job)) {
    job::Description general = job::readJobFile(job::sharedDirectory() / "configs/general.toml");
    general.overlay(job);
    job = general;
  }
  job.edits.push_back(job::editOf(std::string(kDetectorLabel) + ".name", {name}, "--detector"));
}

void editJobByFlags(Options& options) {
  job::Description& job = options.job;
  std::optional<std::string> page;
  if (hasDetector(job)) page = givenIn(job, kDetectorLabel, "name").value_or(pixel::kPhase1Page);
  const bool isPhase1 = !page || pixel::hasPhase1Modules(pixel::Detector::read(pixel::Detector::locate(*page)));
  if (!options.flags.hits.empty()) {
    job = job.spelledOut();
    if (!givenIn(job, "geometry", "alignment").value_or("").empty()) {
      logWarning("geometry.alignment moves no hit of --hits, since those bring their own positions");
    }
    startFromHits(job.edits);
    if (page) {
      readHitsOfPage(job, options.flags.hits, *page, isPhase1);
    } else {
      keepOriginOfHits(job, options.flags.hits, true);
    }
  } else if (!isPhase1 && job.fromStandard &&
             std::ranges::count(job.edits, "DetectorHitsSource", &job::Edit::type) == 0) {
    throw InputError("the detector {} needs --hits, since raw data are those of Phase-1", *page);
  }
  job.onlySource = options.flags.empty;
  for (const FlagEdit& row : tableOf(options.flags, options.program)) {
    if (!row.given) continue;
    job::Edit edit{.label = row.label,
                   .type = row.type,
                   .defaults = row.defaults,
                   .place = row.flag,
                   .onlyIfItFits = row.onlyIfItFits,
                   .beforeFilters = row.beforeFilters,
                   .onlyIfPresent = row.onlyIfPresent};
    for (const auto& [name, value] : row.parameters) edit.parameters.emplace(name, job::Edit::Value{value});
    (edit.label.empty() ? job.edits : job.additions).push_back(std::move(edit));
  }
}

}  // namespace hitstream
