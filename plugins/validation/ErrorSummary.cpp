#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <tuple>

#include "Modules.h"
#include "hitstream/base/Figures.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/Fragment.h"

namespace hitstream::pixel {
namespace {

struct ErrorTally {
  std::uint64_t count = 0;
  std::uint64_t firstEvent = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t firstFed = 0;

  void operator+=(const ErrorTally& other) {
    count += other.count;
    if (std::tie(other.firstEvent, other.firstFed) < std::tie(firstEvent, firstFed)) {
      firstEvent = other.firstEvent;
      firstFed = other.firstFed;
    }
  }
};

struct ErrorTallies {
  std::array<ErrorTally, kErrorTypes> byType{};
  std::uint64_t skipped = 0;

  void operator+=(const ErrorTallies& other) {
    for (unsigned type = 0; type < kErrorTypes; ++type) byType[type] += other.byType[type];
    skipped += other.skipped;
  }
};

/// Counts the damage in the raw data of the timed events, and reports it at the end.
class ErrorSummary : public Accumulator<ErrorTallies>, public HasFigures, public CountsErrors {
 public:
  Pending<List<WordError>> acquire(Step& step) const { return step.download(step.get(digis_).errors); }

  void produce(Step& step, Arrived<List<WordError>> wordErrors) const {
    if (step.event().warmUp) return;
    auto& tallies = sum(step).byType;
    const auto note = [&](ErrorType type, unsigned fedId) {
      tallies[static_cast<std::size_t>(type)] += {1, step.event().number, fedId};
    };
    for (const FragmentError& error : step.get(fragmentErrors_)) note(error.type, error.fedId);
    for (const WordError& error : *wordErrors) note(error.type, error.fedId);
    if (const std::size_t found = step.get(fragmentErrors_).size() + wordErrors->size(); found != 0) soFar_ += found;
  }

  Figures errorsSoFar() const override { return {{"rawData", figure(soFar_.load())}}; }

  void skip(Step& step, Skipped /*why*/) const {
    if (!step.event().warmUp) ++sum(step).skipped;
  }

  Figures figures() const override {
    const ErrorTallies tallies = total();
    Figures counts;
    std::uint64_t all = 0;
    for (unsigned type = 0; type < kErrorTypes; ++type) {
      const std::uint64_t count = tallies.byType[type].count;
      if (count != 0) counts.emplace_back(fmt::format("type{}", type), figure(count));
      all += count;
    }
    counts.emplace_back("total", figure(all));
    return counts;
  }

  void finish(const JobEnd& /*end*/) override {
    const ErrorTallies tallies = total();
    std::string lines;
    for (unsigned type = 0; type < kErrorTypes; ++type) {
      const ErrorTally& tally = tallies.byType[type];
      if (tally.count == 0) continue;
      lines += fmt::format("\n {} of type {} ({}), first in event {}, FED {}", tally.count, type,
                           describe(static_cast<ErrorType>(type)), tally.firstEvent, tally.firstFed);
    }
    if (!lines.empty()) report("Errors in the raw data:{}", lines);
    if (tallies.skipped != 0) {
      report("Any errors in the raw data of {} refused or rejected events are not counted", tallies.skipped);
    }
  }

 private:
  Reads<Digis> digis_ = input("digis");
  Reads<FragmentErrors> fragmentErrors_ = input("fragmentErrors");
  mutable std::atomic<std::uint64_t> soFar_ = 0;
};

}  // namespace

void addErrorSummary(Registry& registry) {
  registry.add<ErrorSummary>("ErrorSummary", "counts the errors in the raw data, by type");
}

}  // namespace hitstream::pixel
