#include <map>

#include "Modules.h"
#include "base/Files.h"
#include "base/Log.h"
#include "pixel/ExpectedCounts.h"

namespace hitstream::pixel {
namespace {

/// Writes the counts of every entry of the input, for later validation.
class ExpectedOutput : public Module {
 public:
  void begin() override { makeDirectory(directory_); }

  void produce(Step& step) const { step.get(seen_).emplace(step.event().entry, step.get(counts_)); }

  void finish(const JobEnd& end) override {
    Seen all;
    seen_.forEach([&](Seen& seen) { all.merge(seen); });
    std::vector<EventCounts> counts;
    for (auto next = all.begin(); next != all.end() && next->first == counts.size(); ++next)
      counts.push_back(next->second);
    if (counts.size() == source().entries().value_or(end.events) && counts.size() == all.size()) {
      writeExpectedCounts(directory_, counts);
    } else if (end.interrupted) {
      report("No expected counts are written, since the job was interrupted");
    } else {
      throw InputError(
          "no expected counts are written to {}: they must cover every event of the input, but event {} was not "
          "reconstructed",
          directory_, counts.size() + 1);
    }
  }

 private:
  using Seen = std::map<std::uint64_t, EventCounts>;

  Reads<EventCounts> counts_ = input("counts");
  std::string directory_ = parameter<std::string>("directory", ".", {"where the three files go"});
  PerSlot<Seen> seen_ = perSlot();
};

}  // namespace

void addExpectedOutput(Registry& registry) {
  registry.add<ExpectedOutput>("ExpectedOutput", "writes the files of expected counts");
}

}  // namespace hitstream::pixel
