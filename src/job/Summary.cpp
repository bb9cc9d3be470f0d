#include "hitstream/job/Summary.h"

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
  const Latency& latency = summary.latency;
  json["latencySeconds"] = {
      {"median", latency.median}, {"percentile99", latency.percentile99}, {"maximum", latency.maximum}};
  json["events"] = summary.events;
  json["seconds"] = summary.seconds;
  json["throughput"] = summary.throughput();
  json["cpuPercentPerThread"] = summary.cpuPercentPerThread();
  json["interrupted"] = summary.interrupted;
  addFigures(json, summary.more);
}

}  // namespace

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
  }
  json["exitStatus"] = exitStatus;
  if (!error.empty()) json["error"] = error;
  // An error may name a path that is not UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace hitstream::job
