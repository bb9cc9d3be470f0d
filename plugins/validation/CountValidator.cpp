#include <cmath>
#include <cstdlib>
#include <map>

#include "Modules.h"
#include "hitstream/base/Figures.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/FileNames.h"

namespace hitstream::pixel {
namespace {

constexpr float kTrackTolerance = 0.012F;
constexpr std::int64_t kVertexTolerance = 1;

/// Relative differences are summed in fixed point, since the order of the events must not matter. This many bits after
/// the point hold exactly any float that is a quotient of 32-bit counts.
constexpr int kFractionBits = 56;
__extension__ using FixedPoint = unsigned __int128;

struct ValidationSums {
  std::uint64_t events = 0;
  std::uint64_t failed = 0;
  std::uint64_t rejected = 0;
  /// The differences in the events that passed.
  std::uint64_t vertices = 0;
  FixedPoint tracks = 0;

  bool allRejected() const { return events == 0 && rejected != 0; }

  void operator+=(const ValidationSums& other) {
    events += other.events;
    failed += other.failed;
    rejected += other.rejected;
    vertices += other.vertices;
    tracks += other.tracks;
  }
};

class CountValidator : public Accumulator<ValidationSums>, public HasFigures {
 public:
  CountValidator() {
    for (const char* name : kCountFileNames) usesFile({FileUse::Kind::Input, std::filesystem::path(data_) / name});
  }

  void begin() override { expected_ = readExpectedCounts(data_, source().entries()); }

  void produce(Step& step) const {
    const EventCounts& found = step.get(counts_);
    if (step.event().entry >= expected_.size()) {
      throw InputError("{} holds expected counts for only {} events", data_, expected_.size());
    }
    const EventCounts& stored = expected_[step.event().entry];
    std::string complaints;
    const auto mustEqual = [&](const char* name, std::uint32_t EventCounts::* count) {
      if (found.*count != stored.*count) {
        complaints += fmt::format("\n N({}) is {} expected {}", name, found.*count, stored.*count);
      }
    };
    mustEqual("modules", &EventCounts::modules);
    mustEqual("digis", &EventCounts::digis);
    mustEqual("clusters", &EventCounts::clusters);

    const auto trackDifference = static_cast<float>(std::abs(std::int64_t{found.tracks} - stored.tracks));
    const float relative = trackDifference == 0 ? 0 : trackDifference / static_cast<float>(stored.tracks);
    if (relative >= kTrackTolerance) {
      complaints += fmt::format("\n N(tracks) is {} expected {}, relative difference {:g} is outside tolerance {:g}",
                                found.tracks, stored.tracks, relative, kTrackTolerance);
    }
    const std::int64_t vertexDifference = std::abs(std::int64_t{found.vertices} - stored.vertices);
    if (vertexDifference > kVertexTolerance) {
      complaints += fmt::format("\n N(vertices) is {} expected {}, difference {} is outside tolerance {}",
                                found.vertices, stored.vertices, vertexDifference, kVertexTolerance);
    }

    if (!complaints.empty()) {
      complain(step, complaints);
      return;
    }
    sum(step) += {.events = 1,
                  .vertices = static_cast<std::uint64_t>(vertexDifference),
                  .tracks = static_cast<std::uint64_t>(std::ldexp(relative, kFractionBits))};
  }

  void skip(Step& step, Skipped why) const {
    if (why == Skipped::Refused) {
      complain(step, "\n was refused, so it has no counts");
    } else {
      ++sum(step).rejected;
    }
  }

  void beginRange(const std::filesystem::path& folder) override {
    Accumulator::beginRange(folder);
    complaints_.forEach([](Complaints& complaints) { complaints.clear(); });
  }

  void endRange(const std::filesystem::path& folder) override {
    Complaints all;
    complaints_.forEach([&](Complaints& complaints) { all.merge(complaints); });
    savePart(folder, sumOfSlots(), all);
  }

  void gather(const std::filesystem::path& folder) override {
    ValidationSums sums;
    Complaints complaints;
    loadPart(folder, sums, complaints);
    addGathered(sums);
    for (const auto& complaint : complaints) printLine(complaint.second);
  }

  Figures figures() const override {
    const ValidationSums all = total();
    return {{"passed", all.failed == 0 && !all.allRejected()},
            {"events", figure(all.events)},
            {"failed", figure(all.failed)},
            {"notChecked", figure(all.rejected)}};
  }

  void finish(const JobEnd& /*end*/) override {
    const ValidationSums all = total();
    if (all.rejected != 0) report("CountValidator: {} events were rejected by a filter and not checked", all.rejected);
    if (all.allRejected()) throw JobFailed("CountValidator failed: no event was checked");
    if (all.failed != 0) {
      report("CountValidator: {} events failed validation (see details above)", all.failed);
      throw JobFailed("CountValidator failed");
    }
    report("CountValidator: all {} events passed validation", all.events);
    const auto events = static_cast<double>(all.events);
    if (all.tracks != 0)
      report(" Average relative track difference {:g} (all within tolerance)",
             std::ldexp(static_cast<double>(all.tracks), -kFractionBits) / events);
    if (all.vertices != 0) {
      report(" Average absolute vertex difference {:g} (all within tolerance)",
             static_cast<double>(all.vertices) / events);
    }
  }

 private:
  /// By ordinal.
  using Complaints = std::map<std::uint64_t, std::string>;

  /// In a job that is done in ranges the text waits for gather(), so that it stands beside the verdict, and only once.
  void complain(Step& step, const std::string& complaints) const {
    sum(step) += {.events = 1, .failed = 1};
    std::string text = fmt::format("Event {} {}", step.event().number, complaints);
    if (divided()) {
      step.get(complaints_).emplace(step.event().ordinal, std::move(text));
    } else {
      printLine(text);
    }
  }

  Reads<EventCounts> counts_ = input("counts");
  std::string data_ = parameter<std::string>("data", "", {"the directory with the expected counts"});
  PerSlot<Complaints> complaints_ = perSlot();
  std::vector<EventCounts> expected_;
};

}  // namespace

void addCountValidator(Registry& registry) {
  registry.add<CountValidator>("CountValidator", "compares each event's counts with the expected ones");
}

}  // namespace hitstream::pixel
