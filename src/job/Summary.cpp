#include "hitstream/job/Summary.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "hitstream/base/Version.h"
#include "hitstream/framework/EventProcessor.h"

namespace hitstream::job {
namespace {
using Json = nlohmann::ordered_json;

void addFigures(Json& object, const Figures& figures) {
  for (const auto& figure : figures)
    std::visit([&](const auto& value) { object[figure.first] = value; }, figure.second);
}

Json jsonOf(const Latency& latency) {
  return {{"median", latency.median}, {"percentile99", latency.percentile99}, {"maximum", latency.maximum}};
}

Json jsonOf(const TriggerSummary& trigger) {
  const auto rateOf = [&](const TriggerSummary::Rate& rate) {
    Json json{{"count", rate.count}, {"share", rate.share}, {"shareError", rate.error}};
    if (const auto input = trigger.inputRate)
      json.update({{"rate", *input * rate.share}, {"rateError", *input * rate.error}});
    return json;
  };
  Json json{{"events", trigger.events}, {"selected", rateOf(trigger.selected)}};
  if (trigger.inputRate) json["inputRate"] = *trigger.inputRate;
  for (const TriggerSummary::OfPath& path : trigger.paths) {
    Json& own = json["paths"][path.name] = rateOf(path.taken);
    own.update({{"prescale", path.prescale}, {"alone", path.alone}});
    for (std::size_t i = 0; i < path.overlaps.size(); ++i) own["overlaps"][trigger.paths[i].name] = path.overlaps[i];
  }
  return json;
}

TriggerSummary::Rate rateAmong(std::uint64_t count, std::uint64_t events) {
  const auto n = static_cast<double>(events);
  const double share = events != 0 ? static_cast<double>(count) / n : 0;
  return {count, share, std::sqrt(n * share * (1 - share) + 0.25) / (n + 1)};
}

void addSpeed(Json& json, const Summary& summary) {
  json["backend"] = summary.backend;
  json["streams"] = summary.streams;
  json["memory"]["peakResidentBytes"] = summary.peakResidentBytes;
  for (const auto& [name, pool, inWarmUp] : summary.pools) {
    json["memory"][name] = {{"peakBytes", pool.peakBytes},
                            {"fromCache", pool.reuses},
                            {"fromDriver", pool.driverAllocations},
                            {"fromDriverInWarmUp", inWarmUp}};
  }
  json["latencySeconds"] = jsonOf(summary.latency);
  json["events"] = summary.events;
  json["seconds"] = summary.seconds;
  json["throughput"] = summary.throughput();
  json["cpuPercentPerThread"] = summary.cpuPercentPerThread();
  json["interrupted"] = summary.interrupted;
  addFigures(json, summary.more);
}

}  // namespace

TriggerSummary::TriggerSummary(const Tally& tally, const Schedule& schedule)
    : events(tally.events), inputRate(schedule.menu()->inputRate()) {
  // A job in ranges that has no event has gathered no counts.
  const unsigned gate = schedule.gate().value();
  selected = rateAmong(gate < tally.passed.size() ? tally.passed[gate] : 0, events);
  PathCounts counts(schedule.menu()->paths().size());
  counts += tally.paths;
  for (const Path& path : schedule.menu()->paths()) {
    const std::size_t own = paths.size();
    paths.push_back({path.name, path.prescale, rateAmong(counts.overlap(own, own), events), counts.alone[own]});
    for (std::size_t i = 0; i < counts.paths(); ++i) paths.back().overlaps.push_back(counts.overlap(own, i));
  }
}

std::string jsonOf(const Snapshot& now) {
  Json json{{"seconds", now.seconds}, {"events", now.events}, {"rate", now.rate}};
  json["latencySeconds"] = jsonOf(now.latency);
  json["memory"]["residentBytes"] = now.residentBytes;
  for (const Summary::Pool& pool : now.pools) json["memory"][pool.name]["peakBytes"] = pool.statistics.peakBytes;
  addFigures(json["errors"], now.errors);
  if (now.trigger) {
    json["selected"] = now.trigger->selected.count;
    for (const TriggerSummary::OfPath& path : now.trigger->paths) json["paths"][path.name] = path.taken.count;
  }
  if (now.rank) json["rank"] = *now.rank;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string jsonOf(const Summary& summary, const std::string& program, int exitStatus, const std::string& error) {
  Json json{{"program", program},
            {"version", version()},
            {"threads", summary.threads},
            {"eventsPerLaunch", summary.eventsPerLaunch}};
  if (summary.eventsPerLaunch == kAutomaticBatches) json["eventsPerLaunch"] = "auto";
  if (summary.known >= Summary::Known::Speed) addSpeed(json, summary);
  if (summary.known >= Summary::Known::Outcome) {
    json["finishSeconds"] = summary.finishSeconds;
    json["refused"] = summary.refused;
    json["redone"] = summary.redone;
    json["modules"] = Json::object();
    for (const auto& [label, figures] : summary.modules) addFigures(json["modules"][label] = Json::object(), figures);
    if (summary.trigger) json["trigger"] = jsonOf(*summary.trigger);
  }
  json["exitStatus"] = exitStatus;
  if (!error.empty()) json["error"] = error;
  // An error may name a path that is not UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace hitstream::job
