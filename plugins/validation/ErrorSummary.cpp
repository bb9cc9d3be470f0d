#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "Modules.h"
#include "base/Figures.h"
#include "base/Log.h"
#include "pixel/Digis.h"
#include "pixel/Fragment.h"

namespace hitstream::pixel {
namespace {

/// Counts the damage in the raw data of the timed events, and reports it at the end.
class ErrorSummary : public Module, public HasFigures {
 public:
  Pending<List<WordError>> acquire(Step& step) const { return step.download(step.get(digis_).errors); }

  void produce(Step& step, Arrived<List<WordError>> wordErrors) const {
    if (step.event().warmUp) return;
    Tallies& tallies = step.get(tallies_);
    const auto note = [&](ErrorType type, unsigned fedId) {
      tallies[static_cast<std::size_t>(type)] += {1, step.event().number, fedId};
    };
    for (const FragmentError& error : step.get(fragmentErrors_)) note(error.type, error.fedId);
    for (const WordError& error : *wordErrors) note(error.type, error.fedId);
  }

  void skip(Step& step, Skipped /*why*/) const {
    if (!step.event().warmUp) ++step.get(skipped_);
  }

  Figures figures() const override {
    Figures counts;
    std::uint64_t all = 0;
    for (unsigned type = 0; type < kErrorTypes; ++type) {
      const std::uint64_t count = merged(type).count;
      if (count != 0) counts.emplace_back(fmt::format("type{}", type), figure(count));
      all += count;
    }
    counts.emplace_back("total", figure(all));
    return counts;
  }

  void finish(const JobEnd& /*end*/) override {
    std::string lines;
    for (unsigned type = 0; type < kErrorTypes; ++type) {
      const Tally total = merged(type);
      if (total.count == 0) continue;
      lines += fmt::format("\n {} of type {} ({}), first in event {}, FED {}", total.count, type,
                           describe(static_cast<ErrorType>(type)), total.firstEvent, total.firstFed);
    }
    if (!lines.empty()) report("Errors in the raw data:{}", lines);
    std::uint64_t skipped = 0;
    skipped_.forEach([&](std::uint64_t count) { skipped += count; });
    if (skipped != 0) report("Any errors in the raw data of {} refused or rejected events are not counted", skipped);
  }

 private:
  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t firstEvent = std::numeric_limits<std::uint64_t>::max();
    unsigned firstFed = 0;

    void operator+=(const Tally& other) {
      count += other.count;
      if (std::tie(other.firstEvent, other.firstFed) < std::tie(firstEvent, firstFed)) {
        firstEvent = other.firstEvent;
        firstFed = other.firstFed;
      }
    }
  };
  using Tallies = std::array<Tally, kErrorTypes>;

  Tally merged(unsigned type) const {
    Tally total;
    tallies_.forEach([&](const Tallies& tallies) { total += tallies[type]; });
    return total;
  }

  Reads<Digis> digis_ = input("digis");
  Reads<FragmentErrors> fragmentErrors_ = input("fragmentErrors");
  PerSlot<Tallies> tallies_ = perSlot();
  PerSlot<std::uint64_t> skipped_ = perSlot();
};

}  // namespace

void addErrorSummary(Registry& registry) {
  registry.add<ErrorSummary>("ErrorSummary", "counts the errors in the raw data, by type");
}

}  // namespace hitstream::pixel
