#include <optional>

#include "DeadTables.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/kernel/Team.h"
#include "hitstream/phase1/Page.h"

namespace hitstream::pixel {

void MarkStuckLinks::onHost(const KernelContext& /*context*/) const { run(HostTeam{}); }

namespace {

class DeadParts : public Module {
 public:
  void begin() override {
    const Detector& detector = detector_.constant();
    if (!hasPhase1Modules(detector)) {
      throw InputError("module '{}' knows only the modules of Phase-1, and the detector is {}", label(), detector.name);
    }
    // A beam moves by far less than a cell.
    const Vector3 beam = beamSpot_.versions().at(1)->host().position;
    tables_.emplace(DeadTables(detector, geometry_.constant(), beam, cabling_.constant(), feds_.constant()));
  }

  void produce(Step& step) const {
    const DeadTables::View tables = step.get(*tables_);
    const List<WordError> errors = step.get(digis_).errors;
    DeadRegions regions{tables.extents, tables.always};
    // Events that start from hits have no room for errors.
    if (errors.capacity() != 0) {
      const auto cells = step.allocate<std::uint32_t>(tables.always.size());
      step.launch(Blocks{1}, MarkStuckLinks{tables.always, tables.patches, errors, cells});
      regions.cells = cells;
    }
    step.put(dead_, regions);
  }

 private:
  Reads<Digis> digis_ = input("digis");
  Needs<Detector> detector_ = condition();
  Needs<Geometry> geometry_ = condition();
  Needs<BeamSpot> beamSpot_ = condition();
  Needs<CablingMap> cabling_ = condition();
  Needs<FedList> feds_ = condition();
  Writes<DeadRegions> dead_ = output("dead");
  std::optional<ESProduct<DeadTables>> tables_;
};

struct NoDeadParts : Module {
  Writes<DeadRegions> dead = output("dead");

  void produce(Step& step) const { step.put(dead, DeadRegions{}); }
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::DeadParts>("DeadParts",
                                            "maps dead modules, bad chips and stuck links for the tracker");
  registry.add<hitstream::pixel::NoDeadParts>("NoDeadParts",
                                              "tells the tracker that nothing is dead, where there is no cabling");
}
