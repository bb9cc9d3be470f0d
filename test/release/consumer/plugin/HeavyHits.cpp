#include "CountHeavyHits.h"
#include "base/Histogram.h"
#include "base/Log.h"
#include "framework/Accumulator.h"
#include "framework/Plugin.h"
#include "pixel/Topology.h"

using namespace hitstream;

namespace {

/// The condition. Its view() is what is uploaded, once for each GPU.
struct Thresholds {
  std::vector<std::uint32_t> byModule;
  Span<const std::uint32_t> view() const { return viewOf(byModule); }
};

struct ChargeThresholds : Module {
  Provides<Thresholds> thresholds = provided();
  std::uint32_t barrel = parameter("barrel", 120'000U, {"a heavy hit in the barrel exceeds this", "e", 0, 1e7});
  std::uint32_t forward = parameter("forward", 60'000U, {"a heavy hit on a disk exceeds this", "e", 0, 1e7});

  void begin() override {
    std::vector<std::uint32_t> byModule(pixel::kBarrelModules, barrel);
    byModule.resize(pixel::kModules, forward);
    thresholds.set({byModule});
  }
};

struct HeavyHitCounter : Module {
  Reads<pixel::Hits> hits = input("hits");
  Needs<Thresholds> thresholds = condition();
  Writes<HeavyHits> heavy = output("heavy");

  void produce(Step& step) const {
    const HeavyHits& result = step.put(heavy, {step.zeroed<std::uint32_t>(1)});
    step.launch(Blocks{16}, CountHeavyHits{step.get(hits), step.get(thresholds), result});
  }
};

/// What is summed over the events. Its visit() names what a job in ranges must save.
struct Filled {
  Histogram counts{"heavy_hit_n", 20, 0, 4000};
  std::uint64_t hits = 0;

  void operator+=(const Filled& other) {
    counts += other.counts;
    hits += other.hits;
  }

  template <class F>
  void visit(F&& f) {
    f(counts, hits);
  }
};

struct HeavyHitHistogram : Accumulator<Filled> {
  Reads<HeavyHits> heavy = input("heavy");

  Pending<HeavyHits> acquire(Step& step) const { return step.download(heavy); }

  void produce(Step& step, Arrived<HeavyHits> found) const {
    if (step.event().warmUp) return;
    sum(step).counts.fill(found->count[0]);
    sum(step).hits += found->count[0];
  }

  void finish(const JobEnd& /*end*/) override {
    const Filled all = total();
    report("{}Heavy hits: {}", all.counts.line(), all.hits);
  }
};

}  // namespace

HITSTREAM_PLUGIN(registry) {
  registry.add<ChargeThresholds>("ChargeThresholds", "provides the charge above which a hit is heavy");
  registry.add<HeavyHitCounter>("HeavyHitCounter", "counts the heavy hits");
  registry.add<HeavyHitHistogram>("HeavyHitHistogram", "prints a histogram of their number");
}
