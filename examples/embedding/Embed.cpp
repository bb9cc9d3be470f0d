// Runs a job inside another program, which holds the events in memory and takes the results back.
// Usage: embed DATA_DIRECTORY

#include <algorithm>

#include "hitstream/base/Log.h"
#include "hitstream/job/Job.h"
#include "hitstream/phase1/RawFile.h"

using namespace hitstream;

namespace {

void reconstruct(const std::string& directory) {
  setLogSink([](LogLevel level, std::string_view text) {
    if (level >= LogLevel::Warning) printMessage(level, text);
  });
  // A real host would have these bytes from its own readout.
  const pixel::RawFile readout(directory + "/raw.bin");

  job::Job job("default");
  job.overlay({.threads = 2, .streams = 4, .data = directory});
  job.give("raw", readout.events());
  job.collect("vertices");

  for (const double minPt : {0.5, 2.0}) {
    job.set("vertices.minPt", minPt);
    const job::Result result = job.run();
    const job::Collected& vertices = result.tables.at("vertices");
    fmt::print("minPt {}: {} events, {} refused\n", minPt, result.summary.events, result.summary.refused);
    for (std::uint64_t event = 1; event <= readout.events().size(); ++event) {
      fmt::print("Event {}: {} vertices\n", event, std::ranges::count(vertices.events, event));
    }
    const std::span<const float> z = vertices.column<float>("z");
    if (!z.empty()) fmt::print("Highest z: {} cm\n", std::ranges::max(z));
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw InputError("usage: embed DATA_DIRECTORY");
    reconstruct(argv[1]);
    return 0;
  } catch (...) {
    logMessage(LogLevel::Error, describe(std::current_exception()));
    return 1;
  }
}
