// Modules that do next to nothing, so that a job of them takes only the framework's own time.

#include "hitstream/framework/Plugin.h"

namespace hitstream {
namespace {

struct Baton {
  std::uint64_t event;
  std::uint32_t passes;
};

struct BatonSource : Source {
  Writes<Baton> baton = output("baton");
  std::uint32_t events = parameter("length", 1000U, {"the number of events in one pass", "", 1, 1e9});

  std::optional<std::uint64_t> size() const override { return events; }
  EventId identify(std::uint64_t ordinal) const override { return {ordinal + 1, ordinal % events}; }
  void produce(Step& step) const { step.put(baton, {step.event().number, 0}); }
};

struct Relay : Module {
  Reads<Baton> in = input("baton");
  Writes<Baton> out = output("baton");

  void produce(Step& step) const { step.put(out, {step.get(in).event, step.get(in).passes + 1}); }
};

struct BatonCheck : Module {
  Reads<Baton> baton = input("baton");
  std::uint32_t passes = parameter("passes", 0U, {"the number of Relay modules before this one"});

  void produce(Step& step) const {
    const Baton& found = step.get(baton);
    if (found.event != step.event().number) throw Error("the baton is that of event {}", found.event);
    if (found.passes != passes) throw InputError("the baton was passed {} times, not {}", found.passes, passes);
  }
};

}  // namespace
}  // namespace hitstream

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::BatonSource>("BatonSource", "delivers events that hold only a baton");
  registry.add<hitstream::Relay>("Relay", "passes the baton on");
  registry.add<hitstream::BatonCheck>("BatonCheck", "fails the job unless each baton came through every Relay");
}
