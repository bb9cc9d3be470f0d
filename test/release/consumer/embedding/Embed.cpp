// Runs the reconstruction inside another program, which holds the events in memory and takes the results back.
// Usage: embed DATA_DIRECTORY

#include "base/Files.h"
#include "base/Log.h"
#include "device/Gpus.h"
#include "device/HostDriver.h"
#include "framework/EventProcessor.h"
#include "pixel/RawFile.h"
#include "pixel/Vertices.h"

using namespace hitstream;

namespace {

struct MemorySource : Source {
  Writes<pixel::RawEvent> raw = output("raw");
  std::vector<pixel::RawEvent> events;

  std::optional<std::uint64_t> size() const override { return events.size(); }
  EventId identify(std::uint64_t ordinal) const override { return {ordinal + 1, ordinal % events.size()}; }
  void produce(Step& step) const { step.put(raw, events[step.event().entry]); }
};

struct VertexSink : Module {
  Reads<pixel::Vertices> vertices = input("vertices");
  /// Each event fills its own element, so no lock is needed.
  std::span<std::uint32_t> counts;

  Pending<pixel::Vertices> acquire(Step& step) const { return step.download(vertices); }
  void produce(Step& step, Arrived<pixel::Vertices> found) const { counts[step.event().entry] = found->size(); }
};

template <class M>
M& moduleOf(const EventProcessor& processor) {
  for (const Schedule::Node& node : processor.schedule().nodes()) {
    if (auto* found = dynamic_cast<M*>(&node.worker().module())) return *found;
  }
  throw Error("the job has no such module");
}

void reconstruct(const std::string& directory) {
  // A real host would have these bytes from its own readout.
  const std::vector<std::byte> bytes = readFile(directory + "/raw.bin");
  std::vector<pixel::RawEvent> events;
  for (ByteReader reader("the events", bytes); reader.remaining() != 0;) {
    events.push_back(pixel::RawEvent::read(reader, events.size() + 1));
  }
  std::vector<std::uint32_t> counts(events.size());

  const auto device = std::make_shared<Device>(surveyGpus().count != 0 ? makeCudaDriver(0) : makeHostDriver());
  Registry registry;
  registry.loadDirectory(Registry::standardDirectory());
  registry.add<MemorySource>("MemorySource", "delivers the host's events");
  registry.add<VertexSink>("VertexSink", "hands the host its results");
  const Parameters data{{"data", directory}};
  const Job job{{"MemorySource", "source"},
                {"FedListFile", "feds", data},
                {"CablingFile", "cabling", data},
                {"GainsFile", "gains", data},
                {"GeometryFile", "geometry", data},
                {"BeamSpotFile", "beamSpot", data},
                {"RawToCluster", "clusters"},
                {"RecHits", "hits"},
                {"TrackFinder", "tracks"},
                {"VertexFinder", "vertices"},
                {"VertexSink", "sink"}};

  EventProcessor processor(registry, job, {.threads = 2, .slots = std::vector(4, device)});
  moduleOf<MemorySource>(processor).events = events;
  moduleOf<VertexSink>(processor).counts = counts;
  processor.run();
  processor.finish();
  for (std::size_t i = 0; i < counts.size(); ++i) report("Event {}: {} vertices", i + 1, counts[i]);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw InputError("usage: embed DATA_DIRECTORY");
    reconstruct(argv[1]);
    return 0;
  } catch (...) {
    printLine(describe(std::current_exception()));
    return 1;
  }
}
