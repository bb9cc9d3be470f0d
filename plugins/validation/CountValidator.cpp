#include <cmath>
#include <cstdlib>

#include "Modules.h"
#include "base/Figures.h"
#include "base/Log.h"
#include "pixel/ExpectedCounts.h"

namespace hitstream::pixel {
namespace {

constexpr float kTrackTolerance = 0.012F;
constexpr std::int64_t kVertexTolerance = 1;

class CountValidator : public Module, public HasFigures {
 public:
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

    step.get(sums_) += {1, complaints.empty() ? 0U : 1U, relative, static_cast<double>(vertexDifference)};
    if (!complaints.empty()) report("Event {} {}", step.event().number, complaints);
  }

  void skip(Step& step, Skipped why) const {
    if (why != Skipped::Refused) {
      ++step.get(sums_).rejected;
      return;
    }
    step.get(sums_) += {1, 1, 0, 0};
    report("Event {} \n was refused, so it has no counts", step.event().number);
  }

  Figures figures() const override {
    const Sums total = merged();
    return {{"passed", total.failed == 0 && !total.allRejected()},
            {"events", figure(total.events)},
            {"failed", figure(total.failed)},
            {"notChecked", figure(total.rejected)}};
  }

  void finish(const JobEnd& /*end*/) override {
    const Sums total = merged();
    if (total.rejected != 0)
      report("CountValidator: {} events were rejected by a filter and not checked", total.rejected);
    if (total.allRejected()) throw JobFailed("CountValidator failed: no event was checked");
    if (total.failed != 0) {
      report("CountValidator: {} events failed validation (see details above)", total.failed);
      throw JobFailed("CountValidator failed");
    }
    report("CountValidator: all {} events passed validation", total.events);
    const auto events = static_cast<double>(total.events);
    if (total.tracks != 0)
      report(" Average relative track difference {:g} (all within tolerance)", total.tracks / events);
    if (total.vertices != 0) {
      report(" Average absolute vertex difference {:g} (all within tolerance)", total.vertices / events);
    }
  }

 private:
  struct Sums {
    std::uint64_t events = 0;
    std::uint64_t failed = 0;
    double tracks = 0;
    double vertices = 0;
    std::uint64_t rejected = 0;

    bool allRejected() const { return events == 0 && rejected != 0; }

    void operator+=(const Sums& other) {
      events += other.events;
      failed += other.failed;
      tracks += other.tracks;
      vertices += other.vertices;
      rejected += other.rejected;
    }
  };

  Sums merged() const {
    Sums total;
    sums_.forEach([&](const Sums& sums) { total += sums; });
    return total;
  }

  Reads<EventCounts> counts_ = input("counts");
  std::string data_ = parameter<std::string>("data", "", {"the directory with the expected counts"});
  PerSlot<Sums> sums_ = perSlot();
  std::vector<EventCounts> expected_;
};

}  // namespace

void addCountValidator(Registry& registry) {
  registry.add<CountValidator>("CountValidator", "compares each event's counts with the expected ones");
}

}  // namespace hitstream::pixel
